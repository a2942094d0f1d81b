"""The interface that both engines implement."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from duckdb import DuckDBPyRelation
from sqlglot import exp

from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines.data import Column, Relation, Row
from ssnm_sql.engines.sources import Sources
from ssnm_sql.templating.dialect import SPARK, build_identifier

T = TypeVar("T")

# The comment on each stored table and view. An object without it is never dropped or replaced.
MANAGED_COMMENT = "Managed by ssnm-sql"
STREAM_BATCH_ROWS = 1000

sql_log = logging.getLogger("ssnm_sql.sql")


class Engine(ABC):
    """A connection to a SQL engine.

    A `query` argument is always Spark SQL, and a `statement` argument is in the engine's own dialect.
    """

    dialect: ClassVar[str]
    # Whether statements are only recorded, so that every query returns no rows.
    is_dry_run: ClassVar[bool] = False
    # Whether the catalog may lack some view operations, so that a run should test them before it starts.
    needs_view_probe: ClassVar[bool] = False
    # Whether `write_uri`, `sources.find_files` and `sources.has_rows` are implemented.
    can_write_uris: ClassVar[bool] = False
    # Whether `get_spark_frame` is implemented.
    supports_spark_frames: ClassVar[bool] = False

    def __init__(self, connection: ConnectionOptions, work_prefix: str) -> None:
        self.connection = connection
        self.work_prefix = work_prefix
        self.cleanup = ExitStack()
        self.sources = self._create_sources()

    @abstractmethod
    def _create_sources(self) -> Sources: ...

    # Connections

    @classmethod
    def configure_streaming(cls, connection: ConnectionOptions) -> ConnectionOptions:
        """Return `connection` with the settings under which `stream_rows` needs little memory."""
        return connection

    @classmethod
    def keep_session_open(cls, connection: ConnectionOptions) -> ConnectionOptions:
        """Return `connection` with a session that stays open until the process exits, if frames depend on one."""
        return connection

    def share_session(self, schema_parts: Sequence[str]) -> "Engine":
        """Return a second engine on this session, for the schema `schema_parts` or, if that is empty, this schema."""
        schema = ".".join(part if part.isidentifier() else build_identifier(part).sql(SPARK) for part in schema_parts)
        session = self._get_writable_session()
        connection = replace(self.connection, schema=schema or self.connection.schema, session=session)
        return type(self)(connection, self.work_prefix)

    @abstractmethod
    def _get_writable_session(self) -> Any: ...

    def require_metastore(self) -> None:  # noqa: B027
        """Declare, before the engine connects, that stored tables will be needed."""

    def close(self) -> None:
        """Release everything that the engine has opened, and restore the session settings that it has changed."""
        self.cleanup.close()

    # Statements and queries

    @abstractmethod
    def translate_query(self, query: str) -> str:
        """Return `query` in the engine's own dialect."""

    @abstractmethod
    def run_statement(self, statement: str) -> list[Row]:
        """Run `statement` without logging or recording it. Use this to inspect the data or the catalog."""

    def execute_statement(self, statement: str) -> list[Row]:
        """Log and run `statement`, and return its rows. A dry run records it instead."""
        sql_log.debug("%s;", statement)
        return self.run_statement(statement)

    def fetch_rows(self, query: str) -> list[Row]:
        """Return all rows of `query`, which must be small enough to fit in memory."""
        return self.execute_statement(self.translate_query(query))

    @abstractmethod
    def stream_rows(self, query: str) -> Iterator[Sequence[Any]]:
        """Yield the rows of `query` as tuples. The engine must run nothing else until the last row is read."""

    @abstractmethod
    def open_local_relation(self, query: str) -> AbstractContextManager[DuckDBPyRelation]:
        """Provide the rows of `query` as a relation in this process, which converts to pandas and to Polars."""

    def get_spark_frame(self, table: exp.Table) -> Any:
        """Return `table` as a Spark DataFrame. Requires `supports_spark_frames`."""
        raise NotImplementedError

    def get_script(self) -> list[str]:
        """Return the statements recorded so far. Requires `is_dry_run`."""
        raise NotImplementedError

    def start_step(self, description: str) -> None:  # noqa: B027
        """Label the following statements with `description`, if the engine can display labels."""

    def set_expected_rows(self, rows: int) -> None:  # noqa: B027
        """Declare that an input of the job has `rows` rows, so that the engine can size its settings."""

    def run_concurrently(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """Return the results of the independent `jobs`, in order. The default implementation is sequential."""
        return [job() for job in jobs]

    # Tables

    def format_table_name(self, table: exp.Table) -> str:
        """Return the quoted name of `table` in the engine's own dialect."""
        return table.sql(self.dialect)

    @abstractmethod
    def describe_table(self, table: exp.Table) -> Relation:
        """Return `table` with its columns."""

    @abstractmethod
    def describe_query(self, query: str) -> Sequence[Column]:
        """Return the columns of `query`, without running it."""

    def get_columns(self, table: exp.Table) -> Sequence[Column]:
        """Return the columns of `table`, or no columns in a dry run."""
        return self.describe_table(table).columns

    @abstractmethod
    def open_table(self, parts: Sequence[str]) -> Relation | None:
        """Return the warehouse table or view whose name has these `parts`, or None if it does not exist."""

    @abstractmethod
    def create_work_table(self, name: str, query: str) -> exp.Table:
        """Materialize `query` as the table `name`, which exists until `drop_work_table` or `close`."""

    @abstractmethod
    def drop_work_table(self, table: exp.Table) -> None:
        """Drop `table`, which `create_work_table` returned."""

    def drop_work_tables(self) -> None:  # noqa: B027
        """Drop the work tables that would remain in the warehouse if the process were killed."""

    # Stored objects in the connection's schema

    @abstractmethod
    def open_schema(self, *, create: bool) -> None:
        """Prepare to write to the schema and, if `create` is true, create it if it is missing."""

    @abstractmethod
    def qualify_name(self, name: str) -> exp.Table:
        """Return the full name of the table or view `name` in the schema."""

    @abstractmethod
    def list_stored_names(self) -> set[str]:
        """Return the lowercase names of the tables and views in the schema."""

    @abstractmethod
    def get_managed_definitions(self, names: Iterable[str]) -> dict[str, str]:
        """Map each of `names` whose comment is MANAGED_COMMENT to its SQL if it is a view, and otherwise to ""."""

    def check_alter_permission(self, view_names: Iterable[str]) -> None:  # noqa: B027
        """Raise InputError if the current principal may not redefine one of the existing views `view_names`."""

    @abstractmethod
    def create_stored_table(self, name: str, query: str) -> exp.Table:
        """Store the rows of `query` as the new managed table `name`."""

    @abstractmethod
    def replace_tables(self, queries: Mapping[str, str], stale_names: Iterable[str]) -> None:
        """Create or overwrite a managed table for each name in `queries`, and drop the tables `stale_names`."""

    @abstractmethod
    def set_view(self, name: str, table: str | None, constants: Mapping[str, str], *, exists: bool) -> None:
        """Define the view `name` as the columns of the stored `table`, if any, followed by `constants`.

        If `exists` is true, the view is redefined atomically. Otherwise it is created, which fails if it exists.
        """

    def drop_object(self, table: exp.Table, *, is_view: bool = False) -> None:
        """Drop `table` if it exists. Set `is_view` to drop a view."""
        self.execute_statement(f"drop {'view' if is_view else 'table'} if exists {self.format_table_name(table)}")

    # Files

    @abstractmethod
    def write_files(self, query: str, path: Path, file_format: str) -> None:
        """Write the rows of `query` to the local `path`.

        `file_format` is "parquet" (one file, or a directory of parts), "csv" (one file with a header) or "lines"
        (one file with a single unquoted column).
        """

    def write_uri(self, query: str, uri: str, file_format: str) -> None:
        """Overwrite the directory `uri` with the rows of `query` in `file_format`. Requires `can_write_uris`."""
        raise NotImplementedError
