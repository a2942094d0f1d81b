"""Opens a stored run for reading, from a schema or from an --output directory."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from pathlib import Path

from sqlglot import exp

from ssnm_sql.engines.data import FileSet
from ssnm_sql.errors import InputError, format_suggestion
from ssnm_sql.store.catalog import RunCatalog, get_object_name
from ssnm_sql.store.directory import MODEL_DIRECTORY, RECORD_FILE, get_model_path, get_public_path, read_record
from ssnm_sql.store.migrations import RuleData, get_missing_rule_data, get_stored_name, upgrade_table
from ssnm_sql.store.record import RunRecord
from ssnm_sql.store.results import PUBLIC_RESULTS
from ssnm_sql.templating.query import Query
from ssnm_sql.workspace import Workspace


class StoredRun(ABC):
    """Read the tables of the run `record` in `workspace`, in the current format."""

    def __init__(self, workspace: Workspace, record: RunRecord) -> None:
        self.workspace = workspace
        self.record = record
        self._tables: dict[str, exp.Table | None] = {}

    def open_table(self, name: str) -> exp.Table | None:
        """Return the table `name` of store/results.py, or None if the run does not have it."""
        if name not in self._tables:
            table = self._open_stored_table(get_stored_name(self.record.format_version, name))
            self._tables[name] = table and upgrade_table(self.workspace, self.record.format_version, name, table)
        return self._tables[name]

    def has_rule_data(self, rule_data: RuleData) -> bool:
        """Return whether this run stored `rule_data`, provided that it used the corresponding rule."""
        return rule_data not in get_missing_rule_data(self.record.format_version)

    @abstractmethod
    def _open_stored_table(self, name: str) -> exp.Table | None: ...


class RunInSchema(StoredRun):
    """A run stored as tables."""

    def __init__(self, workspace: Workspace, record: RunRecord) -> None:
        super().__init__(workspace, record)
        self._names: Collection[str] = RunCatalog(workspace.engine).list_objects_by_run()[record.run_id]

    def _open_stored_table(self, name: str) -> exp.Table | None:
        return (
            self.workspace.engine.qualify_name(get_object_name(self.record.run_id, name))
            if name in self._names
            else None
        )


class RunInDirectory(StoredRun):
    """A run stored as files in `directory`."""

    def __init__(self, workspace: Workspace, record: RunRecord, directory: Path) -> None:
        super().__init__(workspace, record)
        self._directory = directory.expanduser().absolute()

    def _open_stored_table(self, name: str) -> exp.Table | None:
        public_paths = [get_public_path(name, self.record.settings["format"])] if name in self.record.outputs else []
        try:
            return self._open_first_file(name, [get_model_path(name), *public_paths])
        except PermissionError as error:
            # model/ is private to its owner. Other accounts read the public file.
            if public_paths and Path(error.filename).is_relative_to(self._directory / MODEL_DIRECTORY):
                return self._open_first_file(name, public_paths)
            raise InputError(
                f"Cannot read {error.filename}: {error.strerror}. Use the account that wrote {self._directory}."
            ) from error

    def _open_first_file(self, name: str, files: list[str]) -> exp.Table | None:
        """Open the first of `files` that is recorded and exists."""
        for file in files:
            # Spark writes Parquet as a directory of parts.
            recorded_paths = (path for path in self.record.files if path == file or path.startswith(f"{file}/part-"))
            paths = [self._directory / path for path in recorded_paths]
            if paths and all(path.is_file() for path in paths):
                return self._open_csv(name, paths[0]) if file.endswith(".csv") else self._open_parquet(name, paths)
        return None

    def _open_parquet(self, name: str, paths: list[Path]) -> exp.Table:
        files = FileSet("parquet", str(paths[0].parent), list(map(str, paths)))
        return self.workspace.engine.sources.open_files(self.workspace.create_unique_name(name), files).name

    def _open_csv(self, name: str, path: Path) -> exp.Table:
        """Open the CSV file at `path`. Its ids are strings, because CSV does not preserve their type."""
        with path.open(encoding="utf-8") as file:
            columns = file.readline().strip().split(",")
        files = FileSet("csv", str(path.parent), [str(path)], columns=columns, multiline=True)
        text_rows = self.workspace.engine.sources.open_files(self.workspace.create_unique_name(name), files).name
        return self.workspace.materialize(Query("csv_result", text_rows=text_rows, columns=columns))


def open_run(workspace: Workspace, output: Path | None = None, run_id: str | None = None) -> StoredRun:
    """Open the finished run `run_id`, by default the published model, in the directory `output` or in the schema."""
    if output is not None:
        return RunInDirectory(workspace, _find_record_in_directory(output, run_id), output)
    return RunInSchema(workspace, _find_record_in_schema(RunCatalog(workspace.engine), run_id))


def _find_record_in_schema(catalog: RunCatalog, run_id: str | None) -> RunRecord:
    schema = catalog.engine.connection.schema
    if run_id is None:
        if published := catalog.get_published_record("run"):
            return published
        raise InputError(
            f"No model is published in schema {schema}. Use `ssnm-sql run` first, or check --engine and --schema."
        )
    for record in catalog.list_records(run_id):
        if record.status == "succeeded":
            return record
    suggestion = format_suggestion(run_id, catalog.list_objects_by_run().keys() - {run_id})
    raise InputError(f"Schema {schema} has no finished run {run_id}.{suggestion} See `ssnm-sql runs`.")


def _find_record_in_directory(directory: Path, run_id: str | None) -> RunRecord:
    try:
        record = read_record(directory.expanduser())
    except (ValueError, TypeError, OSError):
        raise InputError(f"{directory / RECORD_FILE} was not written by ssnm-sql. Check --output.") from None
    if record is None:
        raise InputError(f"{directory} holds no run. Use `ssnm-sql run --output {directory}` first.")
    if run_id not in (None, record.run_id):
        raise InputError(f"{directory} holds only run {record.run_id}. Earlier runs are kept only as tables.")
    if run_id is None and record.command != "run":
        results = " and ".join(PUBLIC_RESULTS[record.command])
        raise InputError(
            f"{directory} holds the {results} of `ssnm-sql {record.command}`, and no model. Check the path."
        )
    return record
