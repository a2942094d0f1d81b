"""Connects to DuckDB, runs statements and translates its errors."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
from sqlglot import exp

from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines.base import STREAM_BATCH_ROWS, Engine, sql_log
from ssnm_sql.engines.data import Column, Relation, Row
from ssnm_sql.engines.duckdb.files import format_literal, quote_identifier
from ssnm_sql.engines.duckdb.warehouse import DISK_FULL_PATTERN
from ssnm_sql.errors import EngineError, InputError, UnreadableDataError
from ssnm_sql.templating import dialect

UNREADABLE_DATA_ERRORS = (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.IOException)
DEFAULT_SETTINGS = {"TimeZone": "UTC", "enable_progress_bar": "false"}


class DuckDBClient(Engine):
    """The part of the DuckDB engine that owns the connection."""

    dialect = dialect.DUCKDB

    def __init__(self, connection: ConnectionOptions, work_prefix: str) -> None:
        super().__init__(connection, work_prefix)
        self._database: duckdb.DuckDBPyConnection | None = None

    @property
    def database(self) -> duckdb.DuckDBPyConnection:
        """The caller's connection, or an in-memory one that is opened on first use."""
        return self._database or self._open_database()

    def _open_database(self) -> duckdb.DuckDBPyConnection:
        database: duckdb.DuckDBPyConnection = self.connection.session or duckdb.connect()
        settings = dict(DEFAULT_SETTINGS)
        if self.connection.session is None:
            self.cleanup.callback(database.close)
            settings["temp_directory"] = self.cleanup.enter_context(TemporaryDirectory(prefix="ssnm-sql-"))
        else:
            _reject_open_transaction(database)
        self._database = database
        try:
            self.cleanup.enter_context(self._apply_settings({**settings, **self.connection.conf}))
        except EngineError as error:
            raise InputError(f"DuckDB rejects a --conf setting: {error.reason}") from error
        return database

    @contextmanager
    def _apply_settings(self, settings: Mapping[str, str]) -> Iterator[None]:
        """Apply `settings`. Afterward, restore `threads`, and on a caller's connection all the others too."""
        with ExitStack() as restore:
            for name, value in settings.items():
                (row,) = self.run_statement(f"select current_setting({format_literal(name)})::varchar as value")
                if row["value"] == value:
                    # In Jupyter without ipywidgets, setting enable_progress_bar fails even if its value is unchanged.
                    continue
                self._set_setting(name, value)
                if self.connection.session is not None or name == "threads":
                    restore.callback(self._set_setting, name, row["value"] or "")
            yield

    def _set_setting(self, name: str, value: str) -> None:
        self.run_statement(f"set {quote_identifier(name)} = {format_literal(value)}")

    def get_thread_count(self) -> int:
        """Return DuckDB's `threads` setting."""
        return int(self.run_statement("select current_setting('threads') as threads")[0]["threads"])

    def get_memory_limit_bytes(self) -> int:
        """Return DuckDB's `memory_limit` setting in bytes."""
        statement = "select parse_formatted_bytes(current_setting('memory_limit')) as bytes"
        return int(self.run_statement(statement)[0]["bytes"])

    @contextmanager
    def reserve_memory(self, reserved_bytes: int) -> Iterator[None]:
        """Make DuckDB leave `reserved_bytes` of its `memory_limit` to other code in this process."""
        limit_bytes = self.get_memory_limit_bytes()
        (usage,) = self.run_statement("select sum(memory_usage_bytes) as bytes from duckdb_memory()")
        # DuckDB reports the limit rounded down, so it is changed and restored only if memory is scarce.
        if 2 * usage["bytes"] + reserved_bytes <= limit_bytes:
            yield
            return
        self._set_setting("memory_limit", f"{limit_bytes - reserved_bytes}B")
        try:
            yield
        finally:
            self._set_setting("memory_limit", f"{limit_bytes}B")

    def fetch_arrays(self, query: str) -> list[Any]:
        """Return the columns of `query` as NumPy arrays."""
        statement = self.translate_query(query)
        sql_log.debug("%s;", statement)
        with _translate_errors(self.database, statement):
            return list(self.database.sql(statement).fetchnumpy().values())

    def translate_query(self, query: str) -> str:
        return dialect.to_duckdb(query)

    def run_statement(self, statement: str) -> list[Row]:
        return execute_on_connection(self.database, statement)

    def stream_rows(self, query: str) -> Iterator[Sequence[Any]]:
        database, statement = self.database, self.translate_query(query)
        sql_log.debug("%s;", statement)
        try:
            result = database.execute(statement)
            while batch := result.fetchmany(STREAM_BATCH_ROWS):
                yield from batch
        except (duckdb.Error, RuntimeError) as error:
            if "Query interrupted" in str(error) or isinstance(error, duckdb.InterruptException):
                database.interrupt()
                raise KeyboardInterrupt from error
            raise EngineError(str(error).partition("\n")[0], statement) from error

    @contextmanager
    def open_local_relation(self, query: str) -> Iterator[duckdb.DuckDBPyRelation]:
        yield self.database.sql(self.translate_query(query))

    def describe_table(self, table: exp.Table) -> Relation:
        return Relation(table, self._describe_columns(self.format_table_name(table)))

    def describe_query(self, query: str) -> Sequence[Column]:
        return self._describe_columns(self.translate_query(query))

    def _describe_columns(self, target: str) -> Sequence[Column]:
        rows = self.run_statement(f"describe {target}")
        return [Column.from_engine_type(row["column_name"], row["column_type"]) for row in rows]


def execute_on_connection(database: duckdb.DuckDBPyConnection, statement: str) -> list[Row]:
    """Run `statement` on `database` and return its rows. Raise EngineError, or KeyboardInterrupt on an interrupt."""
    with _translate_errors(database, statement):
        result = database.execute(statement)
        column_names = [column[0] for column in result.description or ()]
        return [dict(zip(column_names, row, strict=True)) for row in result.fetchall()]


@contextmanager
def _translate_errors(database: duckdb.DuckDBPyConnection, statement: str) -> Iterator[None]:
    try:
        yield
    except (duckdb.InterruptException, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "interrupted" not in str(error).lower():
            raise
        database.interrupt()
        raise KeyboardInterrupt from error
    except duckdb.Error as error:
        first_paragraph = re.split(r"\n\s*\n|\nPossible|\n  file =", str(error))[0]
        reason = " ".join(first_paragraph.split()).removeprefix("Invalid Input Error: ")
        is_unreadable = isinstance(error, UNREADABLE_DATA_ERRORS) and not DISK_FULL_PATTERN.search(reason)
        error_class = UnreadableDataError if is_unreadable else EngineError
        raise error_class(reason, statement) from error


def _reject_open_transaction(database: duckdb.DuckDBPyConnection) -> None:
    """Raise InputError if two consecutive statements on `database` have the same transaction id."""
    statement = "select txid_current() as transaction_id"
    if execute_on_connection(database, statement) == execute_on_connection(database, statement):
        raise InputError("The DuckDB connection has an open transaction. Commit it first.")
