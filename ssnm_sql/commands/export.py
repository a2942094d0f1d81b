"""The `export` command: copies a stored run to files, plain tables, PostgreSQL or Redis."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Protocol

from ssnm_sql.config.export import ExportSettings
from ssnm_sql.engines import get_engine_class
from ssnm_sql.errors import InputError
from ssnm_sql.exporters.directory import export_to_directory
from ssnm_sql.exporters.results import EXPORTED_SCHEMAS, ExportedResult
from ssnm_sql.exporters.tables import export_to_tables, parse_table_option
from ssnm_sql.exporters.uri import export_to_uri
from ssnm_sql.redaction import redact_secrets
from ssnm_sql.store.stored import StoredRun, open_run
from ssnm_sql.templating import dialect
from ssnm_sql.templating.relations import count_rows
from ssnm_sql.workspace import open_workspace

# The module of ssnm_sql.exporters for each URL scheme. The package extra that installs its driver has the same name.
SERVER_MODULES = {
    **dict.fromkeys(("postgresql", "postgres"), "postgres"),
    **dict.fromkeys(("redis", "rediss", "valkey", "valkeys"), "redis"),
}


class Writer(Protocol):
    """Writes results to one target, and returns the location of each result by name."""

    def __call__(self, results: Sequence[ExportedResult], *, accept_drop: bool) -> dict[str, str]: ...


@dataclass(frozen=True)
class Export:
    """The outcome of an export."""

    run_id: str
    # The path, table or key pattern of each result, and its row count.
    outputs: dict[str, str]
    rows: dict[str, int]
    step_seconds: dict[str, float]


def export(settings: ExportSettings) -> Export:
    """Copy the results of a stored run to the target `settings.to` or `settings.table`."""
    connection = get_engine_class(settings.connection).configure_streaming(settings.connection)
    # The target is opened first, so that an unreachable server is reported before Spark starts.
    with _open_writer(settings) as write_results, open_workspace(connection) as workspace:
        if settings.table:
            workspace.engine.require_metastore()
        run = open_run(workspace, settings.output, settings.run)
        results = _open_results(run)
        locations = write_results(results, accept_drop=settings.accept_drop)
    return Export(
        run_id=run.record.run_id,
        outputs={name: redact_secrets(location) for name, location in locations.items()},
        rows={result.name: result.row_count for result in results},
        step_seconds=workspace.step_seconds,
    )


@contextmanager
def _open_writer(settings: ExportSettings) -> Iterator[Writer]:
    """Validate the target of `settings`, connect to it if it is a server, and yield its writer."""
    target = settings.to or ""
    if bool(target) == bool(settings.table):
        raise InputError("Pass either --to, with a directory or a URL, or --table.")
    scheme = _parse_scheme(target)
    if settings.namespace and scheme not in SERVER_MODULES:
        raise InputError("--namespace is only for PostgreSQL and Redis. Remove it.")

    if settings.table:
        schema_parts, prefix = parse_table_option(settings.table)
        yield partial(export_to_tables, schema_parts=schema_parts, prefix=prefix)
    elif scheme is None:
        yield partial(export_to_directory, directory=Path(target).expanduser(), file_format=settings.format)
    elif scheme in SERVER_MODULES:
        namespace = settings.namespace or dialect.split_name(settings.connection.schema, 2)[-1]
        with _import_server_module(scheme).open_exporter(target, namespace) as exporter:
            yield exporter.write_results
    elif get_engine_class(settings.connection).can_write_uris:
        yield partial(export_to_uri, uri=target, file_format=settings.format)
    else:
        raise InputError(
            f"DuckDB cannot write to {scheme}://. Set --to to a local directory, or a postgresql:// or redis:// URL."
        )


def _parse_scheme(target: str) -> str | None:
    """Return the URL scheme of `target`, or None if it is a local path."""
    if re.match(r"(host|dbname|user|password)=|jdbc:", target):
        raise InputError("Write --to as a URL: postgresql://user@host:port/database.")
    # SQLAlchemy's URLs name a driver after the scheme, as in postgresql+psycopg://.
    match = re.match(r"(postgres(?:ql)?)\+\w+:/", target) or re.match(r"(\w[\w+.-]+):/", target)
    return match[1] if match else None


def _import_server_module(scheme: str) -> ModuleType:
    module_name = SERVER_MODULES[scheme]
    try:
        return import_module(f"ssnm_sql.exporters.{module_name}")
    except ImportError as error:
        raise InputError(f"{scheme}:// requires a driver. Install this package's [{module_name}] extra.") from error


def _open_results(run: StoredRun) -> list[ExportedResult]:
    workspace, record = run.workspace, run.record
    if record.command != "run":
        raise InputError(
            f"{record.run_id} is a result of `ssnm-sql {record.command}`. Only results of `run` can be exported."
        )
    results = []
    for name in EXPORTED_SCHEMAS:
        if name not in record.outputs:
            continue
        table = run.open_table(name)
        if table is None:
            raise InputError(f"Table {name} of run {record.run_id} was not found. Rerun `ssnm-sql run`.")
        columns = workspace.engine.get_columns(table)
        row_count = workspace.fetch_row(count_rows(table))["row_count"]
        results.append(ExportedResult(workspace, record.run_id, name, table, columns, row_count))
    return results
