"""Privileges, locks, column changes and URL forms in exports to a real PostgreSQL server."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from support.exports import StoredRun, build_ids, wait_until
from support.harness import SMALL
from support.servers import PASSWORD, PostgresServer

from ssnm_sql import InputError, SsnmError

PRIVILEGES_QUERY = """
select relname, relowner, relacl::text, attname, attacl::text
from pg_class join pg_attribute on attrelid = pg_class.oid
where relnamespace = %s::regnamespace and relkind = 'r' order by relname, attname"""
CAN_SELECT_QUERY = "select has_table_privilege(%s, %s, 'select')"


def test_tables_have_typed_columns_and_primary_keys(duckdb_engine, postgres):
    max_id, schema = 2**63 - 1, duckdb_engine.schema
    table = f"{schema}.recommendations"
    duckdb_engine.run(SMALL, based_on="users")
    duckdb_engine.call_api("export", to=postgres.url)
    postgres.execute_sql(f"create role {schema}; grant select on {table} to {schema}")
    target_users = duckdb_engine.create_source([(max_id,), (9,)])
    duckdb_engine.run([(max_id, 1), (2, 1), (2, 3)], backfill="popular", users=target_users, min_support=1)
    duckdb_engine.call_api("export", to=postgres.url, accept_drop=True)

    rows = postgres.execute_sql(f"select user_id, item_id, because_item_id from {table} where rank = 1 order by 1")
    assert rows == [(9, 1, None), (max_id, 3, 1)]
    assert postgres.execute_sql(CAN_SELECT_QUERY, schema, table) == [(True,)]
    indexes = dict(postgres.execute_sql("select tablename, indexdef from pg_indexes where schemaname = %s", schema))
    assert indexes.keys() == {"similar_items", "similar_users", "recommendations"}
    assert indexes["recommendations"].endswith("(user_id, rank)")
    assert postgres.execute_sql(f"select * from {schema}.similar_users") == []


@pytest.mark.parametrize("has_column_grant", [False, True])
def test_export_preserves_owner_and_privileges(
    postgres, namespace, old_run, new_run, run_without_recommendations, has_column_grant
):
    reader, owner, table = f"{namespace}_reader", f"{namespace}_owner", f"{namespace}.recommendations"
    postgres.execute_sql(
        f"create role {reader}; create role {owner}; create schema {namespace}; "
        f"alter default privileges in schema {namespace} grant select on tables to {reader}"
    )
    old_run.export(postgres.url, namespace)
    postgres.execute_sql(f"revoke select on {table} from {reader}; alter table {table} owner to {owner}")
    if has_column_grant:
        postgres.execute_sql(f"grant select (item_id) on {table} to {reader}")
    expected = postgres.execute_sql(PRIVILEGES_QUERY, namespace)

    new_run.export(postgres.url, namespace)
    assert postgres.execute_sql(PRIVILEGES_QUERY, namespace) == expected
    run_without_recommendations.export(postgres.url, namespace, accept_drop=True)
    new_run.export(postgres.url, namespace)
    assert postgres.execute_sql(PRIVILEGES_QUERY, namespace) == expected
    assert postgres.execute_sql(CAN_SELECT_QUERY, reader, table) == [(False,)]
    assert postgres.read_lists(namespace) == new_run.lists


def test_export_to_existing_tables_needs_only_row_privileges(postgres, namespace, old_run, new_run):
    role = namespace
    old_run.export(postgres.url, namespace)
    postgres.execute_sql(
        f"create role {role} login password '{PASSWORD}'; grant usage on schema {namespace} to {role}; "
        f"grant select, insert, delete on all tables in schema {namespace} to {role}; "
        f"alter table {namespace}.recommendations reset (vacuum_truncate)"
    )
    new_run.export(postgres.url.replace("//shop:", f"//{role}:"), namespace)
    assert postgres.read_lists(namespace) == new_run.lists


def test_external_tables_are_preserved(postgres, namespace, old_run):
    postgres.execute_sql(
        f"create schema {namespace}; create table {namespace}.similar_users as select 1; "
        f"create table {namespace}.recommendations as select 1"
    )
    with pytest.raises(InputError, match="not created by ssnm-sql"):
        old_run.export(postgres.url, namespace)
    postgres.execute_sql(f"drop table {namespace}.recommendations")
    old_run.export(postgres.url, namespace)
    assert postgres.execute_sql(f"select * from {namespace}.similar_users") == [(1,)]


def test_open_transaction_keeps_its_snapshot_and_does_not_delay_export(postgres, namespace, old_run, new_run):
    old_run.export(postgres.url, namespace)
    query = f"select * from {namespace}.recommendations order by user_id, rank"
    with ThreadPoolExecutor(1) as pool, psycopg.connect(postgres.url) as reader:
        reader.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        expected = reader.execute(query).fetchall()
        pool.submit(new_run.export, postgres.url, namespace).result(timeout=60)
        assert postgres.read_lists(namespace) == new_run.lists
        assert reader.execute(query).fetchall() == expected


def test_adding_column_waits_for_open_transaction_without_blocking_readers(postgres, namespace, old_run, new_run):
    table = f"{namespace}.recommendations"
    old_run.export(postgres.url, namespace)
    postgres.execute_sql(f"alter table {table} drop column because_item_id")
    with ThreadPoolExecutor(1) as pool, psycopg.connect(postgres.url) as open_transaction:
        open_transaction.execute(f"select from {table}")
        export = pool.submit(new_run.export, postgres.url, namespace)
        wait_until(lambda: export.done() or postgres.execute_sql("select 1 from pg_locks where not granted"))
        assert postgres.read_lists(namespace) == old_run.lists
        open_transaction.commit()
        export.result()
    assert postgres.execute_sql(f"select bool_and(because_item_id is not null) from {table}") == [(True,)]


def test_adding_column_times_out_if_transaction_stays_open(postgres, namespace, old_run, new_run, monkeypatch):
    monkeypatch.setattr("ssnm_sql.exporters.postgres.ALTER_TIMEOUT_SECONDS", 0)
    old_run.export(postgres.url, namespace)
    postgres.execute_sql(f"alter table {namespace}.recommendations drop column because_item_id")
    with psycopg.connect(postgres.url) as open_transaction:
        open_transaction.execute(f"select from {namespace}.recommendations")
        with pytest.raises(SsnmError, match="timed out.*pg_stat_activity"):
            new_run.export(postgres.url, namespace)
    assert postgres.read_lists(namespace) == old_run.lists


def test_changing_id_type_requires_accept_drop(postgres, namespace, old_run, tmp_path):
    integer_run = StoredRun(tmp_path, range(40))
    old_run.export(postgres.url, namespace)
    with pytest.raises(InputError, match=r"user_id.* text.* bigint.*--accept-drop"):
        integer_run.export(postgres.url, namespace)
    assert postgres.read_lists(namespace) == old_run.lists
    integer_run.export(postgres.url, namespace, accept_drop=True)
    assert postgres.read_lists(namespace) == integer_run.lists


@pytest.mark.slow
def test_full_disk_preserves_previous_lists(namespace, old_run, large_run):
    # A file size limit simulates a full disk. The WAL segments must be smaller than that limit.
    with PostgresServer.run_temporarily(initdb_arguments=["--wal-segsize=1"]) as server:
        server.stop()
        server.start(max_file_bytes=2**21)
        old_run.export(server.url, namespace)
        with pytest.raises(SsnmError, match="could not extend file"):
            large_run.export(server.url, namespace)
        assert server.read_lists(namespace) == old_run.lists


@pytest.mark.parametrize("scheme", ["postgresql+psycopg", "postgresql+psycopg2", "postgres+asyncpg"])
def test_sqlalchemy_url_is_accepted(postgres, namespace, old_run, scheme):
    old_run.export(postgres.url.replace("postgresql", scheme), namespace)
    assert postgres.read_lists(namespace) == old_run.lists


def test_unknown_url_parameter_is_named(postgres, namespace, old_run):
    with pytest.raises(InputError, match="parameter 'pool_size'"):
        old_run.export(f"{postgres.url}?pool_size=5", namespace)


def test_id_with_nul_is_named(postgres, namespace, old_run, tmp_path):
    old_run.export(postgres.url, namespace)
    with pytest.raises(InputError, match=r"'ann\\x00e'.*NUL"):
        StoredRun(tmp_path, ["ann\0e", *build_ids(0, 40)]).export(postgres.url, namespace)
    assert postgres.read_lists(namespace) == old_run.lists
