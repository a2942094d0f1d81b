"""Exports to real PostgreSQL servers that have a logical subscriber or a standby."""

import psycopg
import pytest
from support.exports import wait_until
from support.servers import PostgresServer

from ssnm_sql import InputError

pytestmark = pytest.mark.slow


def start_postgres(**options):
    return PostgresServer.run_temporarily(arguments=("-c", "wal_level=logical", "-c", "fsync=off"), **options)


def wait_for_replay(primary, standby):
    [(wal_position,)] = primary.execute_sql("select pg_current_wal_lsn()")
    query = "select pg_last_wal_replay_lsn() >= %s::pg_lsn"
    wait_until(lambda: standby.execute_sql(query, wal_position) == [(True,)], timeout_seconds=15)


def subscribe_to_all_tables(publisher, subscriber):
    for server in (publisher, subscriber):
        server.execute_sql("create table orders (order_id int primary key)")
    publisher.execute_sql("create publication everything for all tables")
    subscriber.execute_sql(f"create subscription mirror connection '{publisher.url}' publication everything")
    wait_for_table_sync(subscriber)


def wait_for_table_sync(subscriber):
    wait_until(lambda: not subscriber.execute_sql("select 1 from pg_subscription_rel where srsubstate <> 'r'"))


def assert_order_replicates(publisher, subscriber, order_id):
    publisher.execute_sql("insert into orders values (%s)", order_id)
    query = "select 1 from orders where order_id = %s"
    wait_until(lambda: subscriber.execute_sql(query, order_id), timeout_seconds=15)


def test_logical_subscriber_receives_new_lists(namespace, old_run, new_run):
    with start_postgres() as publisher, start_postgres() as subscriber:
        for server in (publisher, subscriber):
            old_run.export(server.url, namespace)
        subscriber.execute_sql(f"truncate {namespace}.recommendations, {namespace}.similar_items")
        subscribe_to_all_tables(publisher, subscriber)
        new_run.export(publisher.url, namespace)
        assert_order_replicates(publisher, subscriber, 1)
        assert subscriber.read_lists(namespace) == new_run.lists


def test_new_tables_and_columns_do_not_stop_logical_replication(namespace, old_run, new_run):
    with start_postgres() as publisher, start_postgres() as subscriber:
        subscribe_to_all_tables(publisher, subscriber)
        for order_id, run in enumerate([old_run, new_run]):
            # A scheduler's retry must be rejected too.
            for _ in range(2):
                with pytest.raises(InputError, match="publication everything") as error:
                    run.export(publisher.url, namespace)
            suggested_ddl = str(error.value).partition("\n")[2]
            for server in (subscriber, publisher):
                server.execute_sql(suggested_ddl)
            subscriber.execute_sql("alter subscription mirror refresh publication")
            wait_for_table_sync(subscriber)
            run.export(publisher.url, namespace)
            assert_order_replicates(publisher, subscriber, order_id)
            assert subscriber.read_lists(namespace) == run.lists
            for server in (publisher, subscriber):
                server.execute_sql(f"alter table {namespace}.recommendations drop column score")


def test_standby_readers_are_not_blocked(namespace, old_run, new_run, run_without_recommendations):
    table = f"{namespace}.recommendations"
    with start_postgres() as primary:
        old_run.export(primary.url, namespace)
        # Tables of earlier releases lack this storage parameter.
        primary.execute_sql(f"alter table {table} reset (vacuum_truncate)")
        with start_postgres(primary=primary) as standby, psycopg.connect(standby.url) as open_transaction:
            open_transaction.execute(f"select count(*) from {table}")
            new_run.export(primary.url, namespace)
            wait_for_replay(primary, standby)
            assert standby.read_lists(namespace) == new_run.lists

            # By default, VACUUM takes an exclusive lock to truncate the empty pages at the end of a table.
            run_without_recommendations.export(primary.url, namespace, accept_drop=True)
            primary.execute_sql(f"vacuum {table}")
            new_run.export(primary.url, namespace)
            wait_for_replay(primary, standby)
            assert standby.read_lists(namespace) == new_run.lists
            open_transaction.commit()

            primary.execute_sql(f"alter table {table} drop column score")
            with pytest.raises(InputError, match=r'(?s)standby.*add column "score"'):
                old_run.export(primary.url, namespace)
