"""Steps that several commands share: validating paths, creating the run record and storing recommendations."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ssnm_sql.audits import AuditInputs
from ssnm_sql.config.commands import ConnectionSettings, PublishSettings
from ssnm_sql.config.options import Trait, get_values
from ssnm_sql.engines import open_engine
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.opening import locate_source
from ssnm_sql.measure.compiler import Measure
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.recommend import Recommendations, count_recommendations
from ssnm_sql.model.rules import Rules
from ssnm_sql.store import Destination
from ssnm_sql.store.record import RunRecord, serialize_settings
from ssnm_sql.workspace import EngineFactory, Workspace, open_workspace

# A generated report or settings file has its marker within this many bytes of its start.
MARKER_SEARCH_BYTES = 500


@contextmanager
def open_validated_workspace(
    settings: ConnectionSettings, engine_factory: EngineFactory = open_engine, *, reads_model: bool = False
) -> Iterator[Workspace]:
    """Open a workspace on the engine of `engine_factory`, and verify that each source in `settings` exists.

    Set `reads_model` if the command reads a model from tables, which requires a metastore.
    """
    options = get_values(settings)
    if "input" in options and options["input"] is None:
        raise InputError("There is no input. Pass --input with a file, a directory or a table.")
    if isinstance(settings, PublishSettings):
        _validate_output(settings)
    with open_workspace(settings.connection, engine_factory) as workspace:
        uses_tables = "output" in options and not options["output"]
        if reads_model or uses_tables:
            workspace.engine.require_metastore()
        for source in get_values(settings, Trait.SOURCE).values():
            locate_source(workspace, source)
        yield workspace


def _validate_output(settings: PublishSettings) -> None:
    output, source = settings.publishing.output, settings.ingest.input
    if output is None and settings.publishing.format != "parquet":
        raise InputError("--format applies only to files. Pass --output, or use --table-format for tables.")
    if output and isinstance(source, str) and output.resolve().is_relative_to(Path(source).resolve()):
        raise InputError("--output is inside the input, so the next run would read it. Choose another directory.")


def create_record(
    workspace: Workspace, command: str, settings: ConnectionSettings, measure: Measure | None
) -> RunRecord:
    """Return a new record of `command` for the run of `workspace`, with its `settings` and `measure`."""
    record = RunRecord(workspace.run_id, command, settings=serialize_settings(settings))
    if measure:
        record.measure = {"name": measure.file.name, "parameters": dict(measure.parameters), "text": measure.file.text}
    return record


def record_input(record: RunRecord, data: Interactions) -> None:
    """Add the columns and the statistics of `data` to `record`."""
    record.columns = {role: column.name for role, column in data.columns.items()}
    record.add_statistics(data.read_statistics, data.statistics)


def store_recommendations(
    destination: Destination, name: str, lists: Recommendations, data: Interactions, rules: Rules
) -> None:
    """Store `lists` as the result `name` of `destination`, and record their statistics and those of `rules`."""
    rows = destination.store(name, lists.restore_ids(data))
    statistics = count_recommendations(destination.workspace, lists, rows, data, rules)
    destination.record.add_statistics(rules.statistics, statistics)


def build_audit_inputs(data: Interactions, rules: Rules | None = None) -> AuditInputs:
    """Return the tables of `data` and `rules` that the audits compare a result with."""
    return AuditInputs(data.users, data.items, data.rows, rules.build_blocked_pairs(data) if rules else None)


def require_replaceable_file(path: Path | None, marker: str) -> None:
    """Raise InputError unless `path` is a new file, an empty file, or a file with `marker` in its header."""
    if path is None:
        return
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"Cannot write {path}. Specify a file in an existing directory.")
    if path.exists() and path.stat().st_size and marker.encode() not in path.read_bytes()[:MARKER_SEARCH_BYTES]:
        raise InputError(f"{path} exists and was not written by ssnm-sql. Move it, or choose another name.")
