"""Opens any source (files, a table, a data frame or a list) for the templates in sql/support/reading/."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ssnm_sql.engines.data import FileSet, Relation
from ssnm_sql.engines.duckdb import local_files
from ssnm_sql.errors import EngineError, InputError, UnreadableDataError
from ssnm_sql.ingest import where
from ssnm_sql.ingest.columns import RequestedColumns
from ssnm_sql.ingest.delimited import TextOptions
from ssnm_sql.ingest.locating import FileListing, find_files
from ssnm_sql.ingest.partition_pruning import prune_partitions
from ssnm_sql.ingest.parts import OpenSource
from ssnm_sql.ingest.text_reader import TextReader
from ssnm_sql.ingest.typed_relations import TypedRelation, build_typed_source
from ssnm_sql.templating import dialect
from ssnm_sql.workspace import Workspace

# The type families that a role's column may have.
DEFAULT_TYPE_FAMILIES = ("text", "string", "integer", "fraction", "time")
TYPE_FAMILIES_BY_ROLE = {
    "value": ("text", "string", "integer", "fraction", "boolean"),
    "action": (*DEFAULT_TYPE_FAMILIES, "boolean"),
}
# Substrings of the engines' errors for an unresolved name or a type mismatch.
ANALYSIS_ERROR_MARKERS = ("Binder", "Catalog", "UNRESOLVED", "DATATYPE")


def describe_source(source: Any) -> str:
    """Return the name of `source` for messages: its path or table name, or else its type."""
    return str(fspath(source)) if isinstance(source, str | PathLike) else f"the {type(source).__name__}"


def locate_source(workspace: Workspace, source: Any) -> FileListing | None:
    """Return the files of `source`, or None if it is not file-based. The listing is cached in `workspace`.

    An invalid local path is reported without starting the engine.
    """
    if not isinstance(source, str):
        return None
    if not source.strip():
        raise InputError("A source name is empty. Expected a file, a directory or a table.")
    if source not in workspace.file_listings:
        workspace.file_listings[source] = find_files(source, workspace.engine)
    files: FileListing | None = workspace.file_listings[source]
    if files is None:
        workspace.engine.require_metastore()
    return files


@contextmanager
def open_source(
    workspace: Workspace, source: Any, requested: RequestedColumns, options: TextOptions, condition: str | None = None
) -> Iterator[OpenSource]:
    """Open `source` in `workspace` with the `requested` columns, the text `options` and the --where `condition`.

    The result is valid until the block ends. Engine errors in the block that the source causes become InputError.
    """
    label, files = describe_source(source), locate_source(workspace, source)
    reader = None
    with TemporaryDirectory(prefix="ssnm-sql-") as temporary_directory:
        try:
            if isinstance(source, list | tuple | set | frozenset | range):
                files = _write_list_as_csv(list(source), requested, Path(temporary_directory))
                options = TextOptions(delimiter=",", header=True, quotes=True)
            if files and files.format != "parquet":
                if condition and files.partitions:
                    files = prune_partitions(workspace, files, condition, options)
                reader = TextReader(workspace, files, label, requested, options, Path(temporary_directory))
                opened_source = (
                    reader.open_delimited() if files.format == "csv" else reader.open_json(is_filtered=bool(condition))
                )
            else:
                relations = (
                    _open_parquet_files(workspace, files)
                    if files
                    else {label: TypedRelation.from_relation(_open_relation(workspace, source))}
                )
                opened_source = build_typed_source(relations, requested, label, is_filtered=bool(condition))
            _validate_column_types(opened_source)
            if condition:
                opened_source = _apply_condition(opened_source, condition, options, workspace.on_spark)
            with workspace.engine.sources.configure_local_reads() if files and files.is_local else nullcontext():
                yield opened_source
        except EngineError as error:
            where.raise_if_invalid_value(error, label)
            # Spark 3.5 names the cause only below the first line.
            if isinstance(error, UnreadableDataError) or "TextParsingException" in str(error.__cause__):
                if reader:
                    raise reader.translate_parser_error(error) from error
                raise InputError(f"Cannot read {label}: {error.reason}") from error
            if condition and any(marker in error.reason for marker in ANALYSIS_ERROR_MARKERS):
                raise InputError(f"--where cannot be applied: {error.reason}") from error
            raise


def _open_parquet_files(workspace: Workspace, files: FileListing) -> dict[str, TypedRelation]:
    """Return one relation per schema, keyed by its first path. DuckDB could round ids if it merged the schemas."""
    path_groups: Sequence[Sequence[str]] = [files.paths]
    if files.is_local and len(files.paths) > 1:
        path_groups = local_files.group_by_schema(files.paths) or [files.paths[:1]]
    relations = {}
    for paths in path_groups:
        file_set = FileSet("parquet", files.root, paths, files.partitions)
        relation = workspace.engine.sources.open_files(workspace.create_unique_name("source"), file_set)
        relations[paths[0]] = TypedRelation.from_relation(relation)
    return relations


def _open_relation(workspace: Workspace, source: Any) -> Relation:
    """Open `source`, which is a Relation, a data frame, or the name of a table or view."""
    if isinstance(source, Relation):
        return source
    if not isinstance(source, str):
        return workspace.engine.sources.open_frame(workspace.create_unique_name("source"), source)
    if table := workspace.engine.open_table(dialect.split_name(source, 3)):
        return table
    raise InputError(f"No file, table or view is named '{source}'. Check the name, --engine and --warehouse.")


def _validate_column_types(source: OpenSource) -> None:
    for role, column in source.columns.items():
        subject = f"Column '{column.name}' of {source.label}"
        if column.kind == "list":
            raise InputError(f"{subject} contains lists. Expected one {role} per row.")
        if column.kind not in TYPE_FAMILIES_BY_ROLE.get(role, DEFAULT_TYPE_FAMILIES):
            raise InputError(f"{subject} has a type that cannot be a {role}. Cast it, or use another column.")
        if "collate" in column.sql_type and role not in ("value", "time", "name"):
            raise InputError(
                f"{subject} is a {column.sql_type}, but ids are compared exactly. Read it through a view that "
                f"normalizes the ids, such as lower({column.name}) collate utf8_binary."
            )


def _apply_condition(source: OpenSource, condition: str, options: TextOptions, on_spark: bool) -> OpenSource:
    parts = []
    for part in source.parts:
        expression = where.bind_condition(condition, part.fields_by_name, options, on_spark, columns=source.all_columns)
        parts.append(replace(part, condition=expression))
    return replace(source, parts=parts)


def _write_list_as_csv(entries: Sequence[Any], requested: RequestedColumns, directory: Path) -> FileListing:
    """Write `entries`, which are ids or tuples in the order of the `requested` roles, to a file in `directory`."""
    rows = [entry if isinstance(entry, list | tuple) else [entry] for entry in entries]
    roles = [*requested.required, *requested.optional]
    column_count = len(rows[0]) if rows else len(requested.required)
    if (
        any(len(row) != column_count for row in rows)
        or not len(requested.required) <= column_count <= len(roles)
        or any(isinstance(entry, dict) for entry in entries)
    ):
        raise InputError(f"Each entry of the list must be ({', '.join(requested.required)}).")
    header = [requested.explicit.get(role, role) for role in roles[:column_count]]
    path = directory / "list.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return FileListing(directory.as_posix(), [path.as_posix()], "csv", (), is_local=True)
