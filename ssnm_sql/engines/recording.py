"""Engines that record statements instead of executing them, for `render`. Their queries return no rows."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from sqlglot import exp

from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines import local_files
from ssnm_sql.engines.base import Engine, T
from ssnm_sql.engines.data import Column, FileSet, Row
from ssnm_sql.engines.duckdb.engine import DuckDBEngine
from ssnm_sql.engines.duckdb.sources import DuckDBSources
from ssnm_sql.engines.duckdb.warehouse import build_attach_statement
from ssnm_sql.engines.sources import Sources
from ssnm_sql.engines.spark.engine import SparkEngine
from ssnm_sql.engines.spark.files import build_glob, to_uri
from ssnm_sql.engines.spark.sources import SparkSources
from ssnm_sql.redaction import redact_secrets
from ssnm_sql.templating import dialect


def open_recorder(connection: ConnectionOptions, work_prefix: str) -> Engine:
    """Return an engine that records the statements for `connection` and names its work objects with `work_prefix`."""
    recorder_class = SparkRecorder if connection.engine == "spark" else DuckDBRecorder
    return recorder_class(connection, work_prefix)


class Recorder(Engine):
    """The recording behavior, which precedes a concrete engine among a recorder's base classes."""

    is_dry_run = True

    def __init__(self, connection: ConnectionOptions, work_prefix: str) -> None:
        super().__init__(connection, work_prefix)
        self._script: list[str] = []
        self._step_name = ""

    def get_script(self) -> list[str]:
        return self._script

    def start_step(self, description: str) -> None:
        self._step_name = description

    def execute_statement(self, statement: str) -> list[Row]:
        self._script.append(f"-- {self._step_name}\n{redact_secrets(statement)}")
        return []

    def close(self) -> None:
        self.start_step("clean up")
        super().close()

    def fetch_rows(self, query: str) -> list[Row]:
        return []

    def run_concurrently(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """Run `jobs` sequentially, so that the order of the statements is deterministic."""
        return Engine.run_concurrently(self, jobs)

    def get_columns(self, table: exp.Table) -> Sequence[Column]:
        return []

    def create_stored_table(self, name: str, query: str) -> exp.Table:
        """Record a DROP of `name` first, so that the script can be executed again."""
        self.drop_object(self.qualify_name(name))
        return super().create_stored_table(name, query)  # type: ignore[safe-super]

    def set_view(self, name: str, table: str | None, constants: Mapping[str, str], *, exists: bool) -> None:
        """Record a DROP of `name` first, because the view may exist when the script is executed."""
        self.drop_object(self.qualify_name(name), is_view=True)
        super().set_view(name, table, constants, exists=False)  # type: ignore[safe-super]


class DuckDBRecorder(Recorder, DuckDBEngine):
    """Records DuckDB statements, and never writes to the warehouse file."""

    def _create_sources(self) -> Sources:
        return RecordedDuckDBSources(self)

    def open_schema(self, *, create: bool) -> None:
        self.execute_statement(build_attach_statement(self.warehouse_path, writable=True, if_not_exists=True))
        self._create_schema()

    def _run_inserts(self, inserts: Sequence[str], *, is_dense: bool) -> None:
        for insert in inserts:
            self.execute_statement(insert)


class RecordedDuckDBSources(DuckDBSources):
    """Records the views over input files, and also creates them, because their columns are needed."""

    def can_read_temporary_files(self) -> bool:
        return False

    def _create_view(self, statement: str) -> None:
        super()._create_view(statement)
        self.client.run_statement(statement)


class SparkRecorder(Recorder, SparkEngine):
    """Records Spark statements, and starts Spark only to inspect a table or a remote file."""

    def _create_sources(self) -> Sources:
        return RecordedSparkSources(self)

    def override_settings(self, settings: Mapping[str, str]) -> AbstractContextManager[None]:
        return nullcontext()

    def get_setting(self, key: str) -> str | None:
        return None

    def reserve_temporary_view(self, name: str) -> exp.Table:
        return dialect.build_table(f"{self.work_prefix}_{name}")

    def count_running_cores(self) -> int:
        return 1

    def _has_schema(self) -> bool:
        return False

    def _collect_parts(self, parts_directory: Path, path: Path) -> None:
        pass


class RecordedSparkSources(SparkSources):
    """Inspects local files with DuckDB, so that `render` needs no Java for them."""

    def can_read_temporary_files(self) -> bool:
        return False

    def configure_local_reads(self) -> AbstractContextManager[None]:
        return nullcontext()

    def _has_remote_file_system(self) -> bool:
        return False

    def _get_parquet_columns(self, view: exp.Table, files: FileSet) -> Sequence[Column]:
        if Path(files.paths[0]).exists():
            return local_files.get_columns(files)
        with self.client.use_session(files.root) as session:
            frame = session.read.option("basePath", to_uri(files.root)).parquet(build_glob(files.root, files.paths))
            return [Column.from_engine_type(name, engine_type) for name, engine_type in frame.dtypes]
