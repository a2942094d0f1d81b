"""The DuckDB engine. Its work tables are in memory and spill to disk."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
from sqlglot import exp

from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines.base import sql_log
from ssnm_sql.engines.duckdb.catalog import DuckDBCatalog
from ssnm_sql.engines.duckdb.client import execute_on_connection
from ssnm_sql.engines.duckdb.files import build_copy_options, format_literal, quote_identifier
from ssnm_sql.engines.duckdb.sources import DuckDBSources
from ssnm_sql.engines.sources import Sources
from ssnm_sql.templating import dialect

# Without a memory limit, DuckDB aggregates all lists in memory before it returns the first. With one, it spills.
STREAMING_SETTINGS = {"memory_limit": "250MB", "threads": "2"}
# Makes a block with at most 2^22 possible pairs aggregate by array index.
DENSE_BLOCK_STATEMENT = "set perfect_ht_threshold = 22"


def _bind_key_range(statement: str, first_key: int, last_key: int) -> str:
    return statement.replace("$first_key", str(first_key)).replace("$last_key", str(last_key))


class DuckDBEngine(DuckDBCatalog):
    """Runs queries in this process, and stores results in one database file."""

    def _create_sources(self) -> Sources:
        return DuckDBSources(self)

    @classmethod
    def configure_streaming(cls, connection: ConnectionOptions) -> ConnectionOptions:
        if connection.session is not None:
            return connection
        return replace(connection, conf={**STREAMING_SETTINGS, **connection.conf})

    @cached_property
    def _work_catalog(self) -> str:
        """The name of the in-memory database for work tables, which is attached on first use."""
        self.execute_statement(f"attach ':memory:' as {quote_identifier(self.work_prefix)}")
        self.cleanup.callback(self.execute_statement, f"detach {quote_identifier(self.work_prefix)}")
        return self.work_prefix

    def create_work_table(self, name: str, query: str) -> exp.Table:
        table = dialect.build_table(self._work_catalog, "main", name)
        self.execute_statement(f"create table {self.format_table_name(table)} as\n{self.translate_query(query)}")
        return table

    def create_work_table_from_arrays(
        self, name: str, query: str, batch_view: exp.Table, batches: Iterable[Mapping[str, Any]]
    ) -> exp.Table:
        """Materialize `query` as the work table `name`, once for each of `batches`, which it reads as `batch_view`.

        A batch maps column names to NumPy arrays. There must be at least one batch.
        """
        table = dialect.build_table(self._work_catalog, "main", name)
        table_name, batch_sql = self.format_table_name(table), self.translate_query(query)
        for index, batch in enumerate(batches):
            self.database.register(batch_view.name, batch)
            try:
                action = f"insert into {table_name}" if index else f"create table {table_name} as"
                self.execute_statement(f"{action}\n{batch_sql}")
            finally:
                self.database.unregister(batch_view.name)
        return table

    def create_work_table_in_blocks(
        self, name: str, query: str, ranges: Sequence[tuple[int, int]], *, is_dense: bool
    ) -> exp.Table:
        """Materialize `query` as the work table `name`, binding :first_key and :last_key to each pair in `ranges`.

        If `is_dense` is true, each block aggregates by array index instead of in a hash table.
        """
        table = dialect.build_table(self._work_catalog, "main", name)
        table_name, block_sql = self.format_table_name(table), self.translate_query(query)
        # The empty key range creates the columns without rows.
        self.execute_statement(f"create table {table_name} as\n{_bind_key_range(block_sql, 1, 0)}")
        inserts = [f"insert into {table_name}\n{_bind_key_range(block_sql, *key_range)}" for key_range in ranges]
        self._run_inserts(inserts, is_dense=is_dense)
        return table

    def _run_inserts(self, inserts: Sequence[str], *, is_dense: bool) -> None:
        """Run `inserts` concurrently, on one single-threaded cursor per core."""
        active_cursors: set[duckdb.DuckDBPyConnection] = set()

        def run_insert(insert: str) -> None:
            sql_log.debug("%s;", insert)
            with self.database.cursor() as cursor:
                active_cursors.add(cursor)
                execute_on_connection(cursor, f"{DENSE_BLOCK_STATEMENT}; {insert}" if is_dense else insert)
                active_cursors.discard(cursor)

        worker_count = self.get_thread_count()
        with self._apply_settings({"threads": "1"}), ThreadPoolExecutor(worker_count) as pool:
            try:
                list(pool.map(run_insert, inserts))
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
                for cursor in list(active_cursors):
                    with suppress(duckdb.ConnectionException):
                        cursor.interrupt()

    def drop_work_table(self, table: exp.Table) -> None:
        self.drop_object(table)

    def write_files(self, query: str, path: Path, file_format: str) -> None:
        target, options = format_literal(str(path)), build_copy_options(file_format)
        self.execute_statement(f"copy (\n{self.translate_query(query)}\n) to {target} ({options})")
