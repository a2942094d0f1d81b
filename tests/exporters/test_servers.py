"""Behavior that exports to PostgreSQL and to Redis have in common, tested on real servers."""

import json
import re
import signal
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.exports import SPECIAL_IDS, build_ids, build_orders, group_lists
from support.harness import ROOT
from support.servers import PASSWORD, PostgresServer, RedisServer

from ssnm_sql import InputError, SsnmError
from ssnm_sql.exporters.results import ExportedResult

SELF_KILLING_EXPORT_SCRIPT = """
import os, signal, sys, ssnm_sql
from ssnm_sql.exporters.results import ExportedResult

def stream_and_kill(result, query, stream_batches=ExportedResult.stream_batches):
    for batch in stream_batches(result, query):
        yield batch
        if result.name == "recommendations":
            os.kill(os.getpid(), signal.SIGKILL)

ExportedResult.stream_batches = stream_and_kill
ssnm_sql.export(sys.argv[1], namespace=sys.argv[2], output=sys.argv[3])
"""


@pytest.fixture(params=["postgres", "redis"])
def server(request):
    return request.getfixturevalue(request.param)


def capture_password_error(url, run):
    """Return the formatted exception chain of an export of `run` to `url` that fails because of the password."""
    with pytest.raises(SsnmError, match="(?i)password") as error:
        run.export(url, None)
    return "".join(traceback.format_exception(error.value.with_traceback(None)))


def test_special_ids_are_preserved(engine, postgres, redis):
    result = engine.run(build_orders(SPECIAL_IDS))
    expected = {"similar_items": group_lists(result.similar), "recommendations": group_lists(result.recommendations)}
    assert all(lists.keys() == set(SPECIAL_IDS) for lists in expected.values())
    for server in (postgres, redis):
        engine.call_api("export", to=server.url)
        assert server.read_lists(engine.schema) == expected
    with redis.connect() as client:
        assert client.get(f"{engine.schema}:run_id") == result.record.run_id


@pytest.mark.slow
@pytest.mark.parametrize(("server_name", "has_view"), [("postgres", False), ("postgres", True), ("redis", False)])
def test_concurrent_reader_sees_only_complete_exports(
    request, server_name, has_view, namespace, old_run, new_run, monkeypatch
):
    monkeypatch.setattr("ssnm_sql.exporters.results.BATCH_CHARACTERS", 2000)
    server = request.getfixturevalue(server_name)
    old_run.export(server.url, namespace)
    if has_view:
        server.execute_sql(f"create view {namespace}.best as select * from {namespace}.recommendations where rank = 1")
    observed_indexes, stop_event = set(), threading.Event()

    def poll_lists():
        while not stop_event.is_set():
            # index() raises if the lists match neither run.
            observed_indexes.add([old_run.lists, new_run.lists].index(server.read_lists(namespace)))

    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(poll_lists)
        try:
            for run in [new_run, old_run] * 10:
                run.export(server.url, namespace)
        finally:
            stop_event.set()
        reader.result()
    assert observed_indexes == {0, 1}
    if has_view:
        assert len(server.execute_sql(f"select 1 from {namespace}.best")) == len(old_run.lists["recommendations"])


@pytest.mark.slow
def test_killed_export_preserves_previous_lists(server, namespace, old_run, large_run):
    old_run.export(server.url, namespace)
    command = [sys.executable, "-c", SELF_KILLING_EXPORT_SCRIPT, server.url, namespace, large_run.output_directory]
    assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
    assert server.read_lists(namespace) == old_run.lists
    large_run.export(server.url, namespace)
    assert server.read_lists(namespace) == large_run.lists


@pytest.mark.slow
def test_server_crash_preserves_previous_lists(server, namespace, old_run, large_run, monkeypatch):
    old_run.export(server.url, namespace)
    if isinstance(server, RedisServer):
        with server.connect() as client:
            client.save()

    def stream_and_stop_server(result, query, stream_batches=ExportedResult.stream_batches):
        for batch in stream_batches(result, query):
            yield batch
            server.stop()

    monkeypatch.setattr(ExportedResult, "stream_batches", stream_and_stop_server)
    try:
        # The server crashes during the first export, and is still down for the second.
        for _ in range(2):
            with pytest.raises(SsnmError, match=r"Cannot export to \w+://\*\*\*@127.0.0.1.*No list was partially"):
                large_run.export(server.url, namespace)
    finally:
        server.stop()
        server.start()
    assert server.read_lists(namespace) == old_run.lists


def test_unencoded_password_is_rejected_and_redacted(server, old_run, monkeypatch):
    for connect_function in ("psycopg.connect", "redis.Redis.from_url"):
        monkeypatch.setattr(connect_function, lambda *_, **__: pytest.fail("A misparsed URL was opened."))
    for character in "/@%" if isinstance(server, PostgresServer) else "/#?":
        assert "sesame" not in capture_password_error(server.url.replace(PASSWORD, f"open{character}sesame"), old_run)


def test_wrong_password_is_redacted(server, old_run):
    assert "sesame" not in capture_password_error(server.url.replace(PASSWORD, "wrong-sesame"), old_run)


def test_password_is_read_from_environment(server, namespace, old_run, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    monkeypatch.setenv("REDISCLI_AUTH", PASSWORD)
    old_run.export(server.url.replace(f":{PASSWORD}", ""), namespace)
    assert server.read_lists(namespace) == old_run.lists


def test_documented_grants_are_sufficient(postgres, redis, namespace, old_run, new_run):
    acl = re.search(r"ACL\s+`(.*?)`", (ROOT / "docs/platforms.md").read_text())[1].replace("ssnm", namespace)
    with redis.connect() as client:
        client.execute_command("acl", "setuser", namespace, "on", f">{PASSWORD}", *acl.split())
    postgres.execute_sql(
        f"create role {namespace} login password '{PASSWORD}'; create schema {namespace}; "
        f"grant usage, create on schema {namespace} to {namespace}"
    )
    for server in (postgres, redis):
        for run in (old_run, new_run):
            run.export(re.sub(r"//\w*:", f"//{namespace}:", server.url), namespace)
        assert server.read_lists(namespace) == new_run.lists


def test_empty_result_in_output_directory_requires_accept_drop(server, namespace, old_run, run_without_recommendations):
    old_run.export(server.url, namespace)
    with pytest.raises(InputError, match=r"has no recommendations.*--accept-drop"):
        run_without_recommendations.export(server.url, namespace)
    assert server.read_lists(namespace) == old_run.lists
    run_without_recommendations.export(server.url, namespace, accept_drop=True)
    assert not server.read_lists(namespace)["recommendations"]
    run_without_recommendations.export(server.url, namespace)


def test_empty_result_in_schema_requires_accept_drop(duckdb_engine, server):
    source = duckdb_engine.create_source(build_orders(build_ids(0, 40)))
    duckdb_engine.run(source)
    duckdb_engine.call_api("export", to=server.url)
    duckdb_engine.run(source, top_n=0)
    with pytest.raises(InputError, match=r"has no recommendations.*--accept-drop"):
        duckdb_engine.call_api("export", to=server.url)
    assert server.read_lists(duckdb_engine.schema)["recommendations"]
    duckdb_engine.call_api("export", to=server.url, accept_drop=True)
    assert not server.read_lists(duckdb_engine.schema)["recommendations"]


def test_cross_action_lists_have_distinct_keys(duckdb_engine, postgres, redis):
    # Without escaping, both (action, item) pairs would have the Redis key a:b:c.
    rows = [("u1", "c", "a:b"), ("u1", "X", "buy"), ("u2", "b:c", "a"), ("u2", "Y", "buy")]
    rows += [(user_id, item_id, "buy") for user_id in ("u3", "u4") for item_id in "PQ"]
    source, schema = duckdb_engine.create_source(rows, ("user_id", "item_id", "action")), duckdb_engine.schema
    duckdb_engine.run(source, action_col="action", target_action="buy", min_support=1)
    for server in (postgres, redis):
        duckdb_engine.call_api("export", to=server.url)

    expected = [("a:b", "c", "X"), ("a", "b:c", "Y")]
    postgres_rows = postgres.execute_sql(f"select action, item_id, similar_item_id from {schema}.cross_similar_items")
    assert set(postgres_rows) == set(expected)
    with redis.connect() as client:
        values = client.mget([f"{schema}:cross_similar_items:{key}" for key in ("a%3Ab:c", "a:b:c")])
    json_lists = map(json.loads, values)
    assert [(line["action"], line["item_id"], line["items"][0]["item_id"]) for line in json_lists] == expected
