"""The Spark engine. Its work tables are stored in the schema or, for small local jobs, in memory."""

import shutil
from contextlib import suppress
from pathlib import Path

from sqlglot import exp

from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines.base import sql_log
from ssnm_sql.engines.sources import Sources
from ssnm_sql.engines.spark.catalog import SparkCatalog
from ssnm_sql.engines.spark.files import WRITER_CLAUSES, format_literal, to_uri
from ssnm_sql.engines.spark.sizing import Sizing
from ssnm_sql.engines.spark.sources import SparkSources
from ssnm_sql.engines.spark.tasks import SparkTasks
from ssnm_sql.errors import InputError, SsnmError


class SparkEngine(SparkCatalog):
    """Runs queries in Spark SQL, and stores results in one schema of the metastore."""

    can_write_uris = True

    def __init__(self, connection: ConnectionOptions, work_prefix: str) -> None:
        super().__init__(connection, work_prefix)
        self._stored_work_tables: list[exp.Table] = []
        self.sizing = Sizing(self)
        self.tasks = SparkTasks(self)

    def _create_sources(self) -> Sources:
        return SparkSources(self)

    def close(self) -> None:
        with self.cleanup, suppress(SsnmError):  # a later run prunes the tables that cannot be dropped now
            self.drop_work_tables()

    def set_expected_rows(self, rows: int) -> None:
        self.sizing.set_expected_rows(rows)

    def create_work_table(self, name: str, query: str) -> exp.Table:
        if self.sizing.uses_checkpoints:
            return self._create_checkpoint(name, query)
        self._create_schema()
        stored_name = f"{self.work_prefix}_{name}"
        self._stored_work_tables.append(self.qualify_name(stored_name))
        return self.create_stored_table(stored_name, query)

    def _create_checkpoint(self, name: str, query: str) -> exp.Table:
        """Materialize `query` in memory, and return a temporary view of it."""
        view = self.reserve_temporary_view(name)
        sql_log.debug("create or replace temporary view %s as\n%s;", self.format_table_name(view), query)
        with self.use_session(query) as session:
            frame = session.sql(query)
            # toDF assigns new attribute ids, so Spark cannot confuse these columns with those of their sources.
            frame.toDF(*frame.columns).localCheckpoint().createTempView(view.name)
        return view

    def drop_work_table(self, table: exp.Table) -> None:
        if table in self._stored_work_tables:
            self.drop_object(table)
            self._stored_work_tables.remove(table)
        else:
            self._drop_temporary_view(table)

    def drop_work_tables(self) -> None:
        for table in list(self._stored_work_tables):
            self.drop_work_table(table)

    def write_uri(self, query: str, uri: str, file_format: str) -> None:
        self.execute_statement(
            f"insert overwrite directory {format_literal(uri)} using {WRITER_CLAUSES[file_format]}\n{query}"
        )

    def write_files(self, query: str, path: Path, file_format: str) -> None:
        parts_directory = path
        if file_format != "parquet":
            parts_directory = path.with_name(f"{path.name}.parts")
            query = f"select /*+ coalesce(1) */ * from (\n{query}\n)"
        self.write_uri(query, to_uri(str(parts_directory)), file_format)
        self._collect_parts(parts_directory, path)

    def _collect_parts(self, parts_directory: Path, path: Path) -> None:
        """Verify that Spark wrote to `parts_directory` and, if `path` differs from it, move the only part there."""
        part_paths = sorted(parts_directory.glob("part-*"))
        if not part_paths:
            raise InputError(
                f"Spark's workers do not share {path.parent.parent} with this machine. "
                "Use a shared directory, or publish tables."
            )
        if parts_directory != path:
            part_paths[0].replace(path)
            shutil.rmtree(parts_directory)
