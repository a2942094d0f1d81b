"""Reads the exported PostgreSQL tables' definitions, and derives the DDL that a run's results need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg.sql import SQL, Composed, Identifier, Literal

from ssnm_sql.engines.base import MANAGED_COMMENT
from ssnm_sql.errors import InputError
from ssnm_sql.exporters.results import EXPORTED_SCHEMAS, ExportedResult

# The Spark SQL types whose names differ from the output of PostgreSQL's format_type.
POSTGRES_TYPES = {
    "string": "text",
    "double": "double precision",
    "float": "real",
    "tinyint": "smallint",
    "int": "integer",
}

TABLES_QUERY = """
select
    relname,
    obj_description(pg_class.oid, 'pg_class'),
    (select json_object_agg(attname, format_type(atttypid, atttypmod)) from pg_attribute where attrelid = pg_class.oid),
    pg_has_role(relowner, 'usage') and not coalesce('vacuum_truncate=false' = any(reloptions), false)
from pg_class join pg_namespace on pg_namespace.oid = relnamespace
where nspname = %s and relname = any(%s)"""
# A publication has subscribers only if its database has a logical replication slot.
PUBLICATIONS_QUERY = """
select pubname from pg_publication_tables
where schemaname = %s and tablename = any(%s)
    and exists (select from pg_replication_slots where database = current_database())"""
STANDBYS_QUERY = """
select from pg_replication_slots where slot_type = 'physical'
union all
select from pg_stat_replication where not exists (select from pg_replication_slots where active_pid = pid)"""


@dataclass(frozen=True)
class ManagedTable:
    """A table that an earlier export created."""

    column_types: Mapping[str, str]
    # True if vacuum_truncate is on and the current role may turn it off.
    should_disable_truncation: bool


@dataclass
class Migration:
    """The DDL that makes the tables match a run's results."""

    create_tables: list[Composed] = field(default_factory=list)
    add_columns: list[Composed] = field(default_factory=list)
    change_types: list[Composed] = field(default_factory=list)
    # One description per statement of change_types.
    type_mismatches: list[str] = field(default_factory=list)
    # The tables that any of the statements creates or alters.
    table_names: set[str] = field(default_factory=set)


def get_column_types(result: ExportedResult) -> dict[str, str]:
    """Return the PostgreSQL type of each exported column of `result`, in the order of csv_lists.sql."""
    types = {column.name: POSTGRES_TYPES.get(column.sql_type, column.sql_type) for column in result.columns}
    return {**{name: sql_type.replace("decimal", "numeric") for name, sql_type in types.items()}, "run_id": "text"}


def read_tables(
    connection: psycopg.Connection[Any], schema: str, results: Sequence[ExportedResult]
) -> dict[str, ManagedTable]:
    """Return the managed tables of `schema` by name. Raise InputError if one of `results` has an external table."""
    tables = {}
    rows = connection.execute(TABLES_QUERY, [schema, list(EXPORTED_SCHEMAS)])
    for name, comment, column_types, should_disable_truncation in rows:
        if comment == MANAGED_COMMENT:
            tables[name] = ManagedTable(column_types, should_disable_truncation)
        elif any(result.name == name for result in results):
            raise InputError(
                f"{schema}.{name} exists and was not created by ssnm-sql, so it will not be replaced. "
                "Rename it, or choose another --namespace."
            )
    return tables


def plan_migration(schema: str, tables: Mapping[str, ManagedTable], results: Sequence[ExportedResult]) -> Migration:
    """Return the DDL that adapts `tables` in `schema` to `results`. Columns that a result lacks are kept."""
    migration = Migration()
    for result in results:
        if result.name not in tables:
            migration.create_tables += _build_create_table(schema, result)
            migration.table_names.add(result.name)
            continue
        for column_name, expected_type in get_column_types(result).items():
            actual_type = tables[result.name].column_types.get(column_name)
            if actual_type == expected_type:
                continue
            migration.table_names.add(result.name)
            parts = Identifier(schema, result.name), Identifier(column_name), SQL(expected_type)
            if actual_type is None:
                migration.add_columns.append(SQL("alter table {} add column {} {}").format(*parts))
            else:
                migration.change_types.append(SQL("alter table {0} alter {1} type {2} using {1}::{2}").format(*parts))
                migration.type_mismatches.append(
                    f"Column {column_name} of {schema}.{result.name} is {actual_type}; the run has {expected_type}."
                )
    return migration


def _build_create_table(schema: str, result: ExportedResult) -> list[Composed]:
    table = Identifier(schema, result.name)
    columns = (
        SQL("{} {}").format(Identifier(name), SQL(sql_type)) for name, sql_type in get_column_types(result).items()
    )
    primary_key = map(Identifier, result.schema.sort_columns)
    create_table = SQL("create table {} ({}, primary key ({})) with (vacuum_truncate = false)")
    return [
        create_table.format(table, SQL(", ").join(columns), SQL(", ").join(primary_key)),
        SQL("comment on table {} is {}").format(table, Literal(MANAGED_COMMENT)),
    ]


def check_replicas(connection: psycopg.Connection[Any], schema: str, migration: Migration) -> None:
    """Raise InputError, listing the DDL, if `migration` would stop a logical subscriber or block a standby.

    The new tables must already exist in the current transaction, so that pg_publication_tables lists them.
    """
    if not migration.table_names:
        return
    statements = [*migration.add_columns, *migration.change_types]
    if publication := connection.execute(PUBLICATIONS_QUERY, [schema, sorted(migration.table_names)]).fetchone():
        cause = (
            f"Logical replication of publication {publication[0]} would stop, because it does not replicate DDL. "
            "Run these statements on each subscriber and then on this database, refresh the subscriptions"
        )
        if migration.create_tables:
            statements += [SQL("create schema if not exists {}").format(Identifier(schema)), *migration.create_tables]
    elif statements and connection.execute(STANDBYS_QUERY).rowcount:
        cause = "ALTER TABLE can block the readers of this server's standby. Run these statements at a suitable time"
    else:
        return
    script = "\n".join(f"{statement.as_string(connection)};" for statement in statements)
    raise InputError(
        f"The run needs new tables or columns in schema {schema}, so nothing was exported. {cause}, "
        f"and export again:\n{script}"
    )
