"""Stored tables and views in a Spark catalog, with the differences between Hive, Iceberg and Unity Catalog."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

from sqlglot import exp

from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines.base import MANAGED_COMMENT
from ssnm_sql.engines.data import Relation
from ssnm_sql.engines.spark.client import SparkClient
from ssnm_sql.engines.spark.files import format_literal, quote_identifier
from ssnm_sql.errors import EngineError, InputError
from ssnm_sql.templating import dialect

# The catalog names of a Hive metastore in Spark and in Databricks.
HIVE_CATALOG_NAMES = ("spark_catalog", "hive_metastore")
TABLE_NOT_FOUND_PATTERN = re.compile("NOT_FOUND|REQUIRES_SINGLE_PART_NAMESPACE|INVALID_SCHEMA_OR|not a valid name")


class SparkCatalog(SparkClient):
    """The part of the Spark engine that manages the objects in the connection's schema."""

    needs_view_probe = True

    def __init__(self, connection: ConnectionOptions, work_prefix: str) -> None:
        super().__init__(connection, work_prefix)
        self._schema_parts = dialect.split_name(connection.schema, 2)
        if not re.fullmatch(r"\w+", self._schema_parts[-1], re.ASCII):
            raise InputError(f"--schema {connection.schema}: Hive allows only letters, digits and _ in a name.")
        self._schema_name = ".".join(map(quote_identifier, self._schema_parts))
        self._is_schema_open = False
        self._needs_show_views = True

    def open_table(self, parts: Sequence[str]) -> Relation | None:
        self.require_metastore()
        try:
            return self.describe_table(dialect.build_table(*parts))
        except EngineError as error:
            if TABLE_NOT_FOUND_PATTERN.search(error.reason):
                return None
            raise

    def open_schema(self, *, create: bool) -> None:
        self.require_metastore()
        if create:
            self._create_schema()

    def _has_schema(self) -> bool:
        with self.use_session(self._schema_name) as session:
            return bool(session.catalog.databaseExists(self._schema_name))

    def _create_schema(self) -> None:
        # Check first, because a user may have permission to write to the schema but not to create one.
        if not self._is_schema_open and not self._has_schema():
            try:
                location_clause = self._build_location_clause()
                self.execute_statement(f"create schema if not exists {self._schema_name}{location_clause}")
            except EngineError as error:
                if not self._has_schema():
                    raise InputError(f"Cannot create --schema {self.connection.schema}: {error.reason}") from error
        self._is_schema_open = True

    def _build_location_clause(self) -> str:
        """Return a LOCATION under the default schema, if Spark would create the schema in the working directory."""
        if self.connection.session or self.connection.remote or "spark.sql.warehouse.dir" in self.connection.conf:
            return ""
        if not (self.get_setting("spark.sql.warehouse.dir") or "").endswith(f"{Path.cwd().name}/spark-warehouse"):
            return ""
        with self.use_session("default") as session:
            warehouse_uri = unquote(session.catalog.getDatabase("default").locationUri)
        location = f"{warehouse_uri}/{self._schema_parts[-1].lower()}.db"
        return f" location {format_literal(location)}"

    def qualify_name(self, name: str) -> exp.Table:
        return dialect.build_table(*self._schema_parts, name)

    def _format_stored_name(self, name: str) -> str:
        return self.format_table_name(self.qualify_name(name))

    def list_stored_names(self) -> set[str]:
        self.require_metastore()
        if not (self._is_schema_open or self._has_schema()):
            return set()
        table_names = self._list_names("tables", "tableName")
        if not self._needs_show_views:
            return table_names
        # Iceberg's SHOW TABLES omits views. SHOW VIEWS is skipped once it has proved redundant or unsupported.
        try:
            view_names = self._list_names("views", "viewName")
        except EngineError as error:
            if not re.search("(?i)not.support|unsupported", error.reason):
                raise
            self._needs_show_views = False
            return table_names
        self._needs_show_views = not (view_names and view_names <= table_names)
        return table_names | view_names

    def _list_names(self, object_type: str, name_column: str) -> set[str]:
        """Return the lowercase names that SHOW `object_type` lists in the schema, without temporary views."""
        rows = self.run_statement(f"show {object_type} in {self._schema_name}")
        return {row[name_column].lower() for row in rows if not row["isTemporary"]}

    def _read_metadata(self, name: str) -> dict[str, str]:
        """Return the DESCRIBE EXTENDED output of the stored table or view `name`, by row label."""
        rows = self.run_statement(f"describe table extended {self._format_stored_name(name)}")
        return {row["col_name"]: row["data_type"] for row in rows}

    def get_managed_definitions(self, names: Iterable[str]) -> dict[str, str]:
        definitions = {}
        for name in names:
            metadata = self._read_metadata(name)
            if metadata.get("Comment") != MANAGED_COMMENT:
                continue
            if "# Detailed View Information" in metadata:
                # Iceberg's DESCRIBE omits the view text.
                rows = self.run_statement(f"show create table {self._format_stored_name(name)}")
                definitions[name] = rows[0]["createtab_stmt"]
            else:
                definitions[name] = metadata.get("View Text", "")
        return definitions

    def check_alter_permission(self, view_names: Iterable[str]) -> None:
        for name in view_names:
            metadata = self._read_metadata(name)
            # Hive rewrites the whole view to set a property, which could revert a concurrent publish.
            if "Owner" not in metadata or metadata.get("Catalog", "spark_catalog") in HIVE_CATALOG_NAMES:
                return
            try:
                self.run_statement(
                    f"alter view {self._format_stored_name(name)} set tblproperties ('ssnm_sql.managed' = 'true')"
                )
            except EngineError as error:
                view_name = f"{self.connection.schema}.{name}"
                raise InputError(
                    f"Cannot alter view {view_name}, which is owned by {metadata['Owner']}: "
                    f"{error.reason.rstrip('.;')}. Run as that owner, or transfer the schema's views to a group that "
                    f"contains every principal that publishes: ALTER VIEW {view_name} OWNER TO `<group>`."
                ) from error

    def create_stored_table(self, name: str, query: str) -> exp.Table:
        table_format = self.connection.table_format
        try:
            self.execute_statement(
                f"create table {self._format_stored_name(name)} using {quote_identifier(table_format)} "
                f"comment {format_literal(MANAGED_COMMENT)} as\n{query}"
            )
        except EngineError as error:
            if "DATA_SOURCE_NOT_FOUND" in error.reason:
                raise InputError(f"Spark has no data source '{table_format}'. Check --table-format.") from error
            raise
        return self.qualify_name(name)

    def replace_tables(self, queries: Mapping[str, str], stale_names: Iterable[str]) -> None:
        """Replace the tables of `queries` and drop `stale_names`, one table at a time."""
        existing_names = self.list_stored_names()
        for name, query in queries.items():
            table_name = self._format_stored_name(name)
            has_same_columns = name in existing_names and (
                self.get_column_types(f"select * from {table_name}") == self.get_column_types(query)
            )
            if has_same_columns:
                # This preserves the table's grants, and is atomic in a transactional table format.
                self.execute_statement(f"insert overwrite table {table_name}\n{query}")
            else:
                self.drop_object(self.qualify_name(name))
                self.create_stored_table(name, query)
        for name in stale_names:
            self.drop_object(self.qualify_name(name))

    def set_view(self, name: str, table: str | None, constants: Mapping[str, str], *, exists: bool) -> None:
        view_name = self._format_stored_name(name)
        columns = ", ".join(f"{format_literal(value)} as {column}" for column, value in constants.items())
        query = f"select *, {columns} from {self._format_stored_name(table)}" if table else f"select {columns}"
        definition = f"view {view_name} comment {format_literal(MANAGED_COMMENT)} as {query}"
        if not exists:
            self.execute_statement(f"create {definition}")
            return
        # On a Hive metastore, CREATE OR REPLACE VIEW drops the view first, so a concurrent reader could miss it.
        try:
            self.execute_statement(f"alter view {view_name} as {query}")
        except EngineError as error:
            if "Use CREATE OR REPLACE VIEW" not in error.reason:
                raise
            # Iceberg rejects ALTER VIEW AS with that message, and replaces a view in one commit.
            self.execute_statement(f"create or replace {definition}")

    def drop_object(self, table: exp.Table, *, is_view: bool = False) -> None:
        if not is_view:
            try:
                # Without PURGE, Iceberg keeps the files, and Hive moves them to the trash.
                self.execute_statement(f"drop table if exists {self.format_table_name(table)} purge")
                return
            except EngineError as error:
                if "purge" not in error.reason.lower():
                    raise
        super().drop_object(table, is_view=is_view)
