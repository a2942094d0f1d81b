"""Stored tables and views, in the warehouse file or in the database of a caller's connection."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
from sqlglot import exp

from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines.base import MANAGED_COMMENT
from ssnm_sql.engines.data import Relation, Row
from ssnm_sql.engines.duckdb.client import DuckDBClient, execute_on_connection
from ssnm_sql.engines.duckdb.files import format_literal, quote_identifier
from ssnm_sql.engines.duckdb.warehouse import DATABASE_NAME, attach_warehouse
from ssnm_sql.errors import EngineError
from ssnm_sql.templating import dialect


class DuckDBCatalog(DuckDBClient):
    """The part of the DuckDB engine that manages the objects in the connection's schema."""

    def __init__(self, connection: ConnectionOptions, work_prefix: str) -> None:
        super().__init__(connection, work_prefix)
        # A caller's connection replaces the warehouse file.
        self._is_attached = self._is_writable = connection.session is not None

    @property
    def warehouse_path(self) -> Path:
        return self.connection.warehouse / f"{DATABASE_NAME}.duckdb"

    def _attach_warehouse(self, *, writable: bool) -> bool:
        """Attach the warehouse file if necessary, and return whether it is attached. Only `writable` creates it."""
        database = self.database
        if self._is_writable:
            return True
        if not writable and (self._is_attached or not self.warehouse_path.exists()):
            return self._is_attached
        if self._is_attached:
            execute_on_connection(database, f"use memory; detach {DATABASE_NAME}")
        attach_warehouse(self.run_statement, self.warehouse_path, writable=writable)
        execute_on_connection(database, f"use {DATABASE_NAME}")
        self._is_attached, self._is_writable = True, writable
        return True

    def _get_writable_session(self) -> Any:
        self.open_schema(create=True)
        return self.database

    def open_table(self, parts: Sequence[str]) -> Relation | None:
        if not self._attach_warehouse(writable=False):
            return None
        try:
            return self.describe_table(dialect.build_table(*parts))
        except EngineError as error:
            if isinstance(error.__cause__, duckdb.CatalogException | duckdb.BinderException):
                return None
            raise

    @cached_property
    def _schema_parts(self) -> Sequence[str]:
        """The names of the catalog and the schema."""
        default_catalog = DATABASE_NAME
        if self.connection.session is not None:
            default_catalog = execute_on_connection(self.database, "select current_database() as name")[0]["name"]
        return [default_catalog, *dialect.split_name(self.connection.schema, 2)][-2:]

    def open_schema(self, *, create: bool) -> None:
        if create or self._attach_warehouse(writable=False):
            self._attach_warehouse(writable=True)
        if create:
            self._create_schema()

    def _create_schema(self) -> None:
        self.execute_statement(f"create schema if not exists {'.'.join(map(quote_identifier, self._schema_parts))}")

    def qualify_name(self, name: str) -> exp.Table:
        return dialect.build_table(*self._schema_parts, name)

    def _list_objects(self) -> dict[str, Row]:
        """Return the `comment` and the `sql` of each table and view in the schema, by lowercase name."""
        if not self._attach_warehouse(writable=False):
            return {}
        catalog, schema = (format_literal(part.lower()) for part in self._schema_parts)
        condition = f"lower(database_name) = {catalog} and lower(schema_name) = {schema}"
        rows = self.run_statement(
            f"select lower(table_name) as name, comment, '' as sql from duckdb_tables() where {condition} "
            f"union all select lower(view_name), comment, sql from duckdb_views() where {condition}"
        )
        return {row["name"]: row for row in rows}

    def list_stored_names(self) -> set[str]:
        return set(self._list_objects())

    def get_managed_definitions(self, names: Iterable[str]) -> dict[str, str]:
        objects = self._list_objects()
        definitions = {name: row["sql"] for name, row in objects.items() if row["comment"] == MANAGED_COMMENT}
        return {name: definitions[name] for name in names if name in definitions}

    def create_stored_table(self, name: str, query: str) -> exp.Table:
        self._create_managed_object("table", name, self.translate_query(query), or_replace=False)
        return self.qualify_name(name)

    def set_view(self, name: str, table: str | None, constants: Mapping[str, str], *, exists: bool) -> None:
        columns = ", ".join(f"{format_literal(value)} as {column}" for column, value in constants.items())
        # The table name is unqualified, so the view still works if the file is renamed or attached under an alias.
        definition = f"select *, {columns} from {quote_identifier(table)}" if table else f"select {columns}"
        self._create_managed_object("view", name, definition, or_replace=exists)

    def _create_managed_object(self, object_type: str, name: str, definition: str, *, or_replace: bool) -> None:
        """Create the table or view `name` and set its comment, in one transaction."""
        target = f"{object_type} {self.format_table_name(self.qualify_name(name))}"
        with self._rollback_on_error():
            self.execute_statement(
                f"begin;\n{'create or replace' if or_replace else 'create'} {target} as\n{definition};\n"
                f"comment on {target} is {format_literal(MANAGED_COMMENT)};\ncommit"
            )

    def replace_tables(self, queries: Mapping[str, str], stale_names: Iterable[str]) -> None:
        """Replace the tables of `queries` and drop `stale_names`, all in one transaction."""
        self.execute_statement("begin")
        with self._rollback_on_error():
            for name, query in queries.items():
                table_name = self.format_table_name(self.qualify_name(name))
                self.execute_statement(f"create or replace table {table_name} as\n{self.translate_query(query)}")
                self.execute_statement(f"comment on table {table_name} is {format_literal(MANAGED_COMMENT)}")
            for name in stale_names:
                self.drop_object(self.qualify_name(name))
            self.execute_statement("commit")

    @contextmanager
    def _rollback_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            with suppress(EngineError):
                self.run_statement("rollback")
            raise
