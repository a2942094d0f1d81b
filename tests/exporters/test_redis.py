"""Eviction, server limits and URL forms in exports to real Redis servers."""

import json
import shutil
import subprocess
import sys

import pytest
from support.exports import StoredRun, build_ids, require_program
from support.servers import PASSWORD, RedisServer, find_free_port

import ssnm_sql
from ssnm_sql import InputError, SsnmError
from ssnm_sql.exporters.redis import RedisExporter
from ssnm_sql.exporters.results import ExportedResult


def start_redis(*arguments):
    return RedisServer.run_temporarily(arguments=arguments)


@pytest.fixture
def client(redis):
    with redis.connect() as client:
        yield client


@pytest.fixture
def enforced_query_buffer_limit(monkeypatch):
    """Apply the size check to any server version, since Debian 12 has Redis 7.0."""
    monkeypatch.setattr("ssnm_sql.exporters.redis.MIN_VERSION_WITH_MULTI_LIMIT", (0,))


@pytest.mark.parametrize("evicted_keys", [["keys"], ["keys", "run_id", "recommendations:id3"]])
def test_export_recognizes_its_keys_after_eviction(redis, client, old_run, new_run, evicted_keys):
    old_run.export(redis.url, "shop")
    # LRU eviction is approximate, so DEL selects the evicted keys deterministically.
    client.delete(*(f"shop:{key}" for key in evicted_keys))
    new_run.export(redis.url, "shop")
    assert redis.read_lists("shop") == new_run.lists


def test_export_deletes_manifest_of_earlier_releases(redis, client, old_run, new_run):
    old_run.export(redis.url, "shop")
    client.rpush("shop:keys", "Managed by ssnm-sql", json.dumps(client.keys("shop:*")))
    new_run.export(redis.url, "shop")
    assert not client.exists("shop:keys")


@pytest.mark.parametrize(("command", "value"), [("rpush", "item1"), ("set", '{"user_id":"id3","items":["item1"]}')])
def test_external_value_at_exported_key_is_preserved(redis, client, old_run, new_run, command, value):
    old_run.export(redis.url, "shop")
    key = "shop:recommendations:id3"
    client.delete(key)
    client.execute_command(command, key, value)
    with pytest.raises(InputError, match=f"{key} was not written by ssnm-sql"):
        new_run.export(redis.url, "shop")
    assert client.exists(key)


@pytest.mark.parametrize(("key", "has_previous_export"), [("run_id", False), ("recommendations:id70", True)])
def test_external_value_at_new_key_is_preserved(redis, client, old_run, new_run, key, has_previous_export):
    client.set("shop:basket", "external")
    if has_previous_export:
        old_run.export(redis.url, "shop")
    client.set(f"shop:{key}", "external")
    with pytest.raises(InputError, match="not written by ssnm-sql"):
        new_run.export(redis.url, "shop")
    assert client.mget(f"shop:{key}", "shop:basket") == ["external", "external"]


@pytest.mark.usefixtures("enforced_query_buffer_limit")
@pytest.mark.slow
def test_query_buffer_limit_is_checked_before_sending(redis, client, old_run, large_run):
    old_run.export(redis.url, "shop")
    client.config_set("client-query-buffer-limit", 2_000_000)
    client.config_resetstat()
    with pytest.raises(SsnmError, match=r"needs [\d,]+ bytes.*client-query-buffer-limit is 2,000,000") as error:
        large_run.export(redis.url, "shop")
    assert client.info("stats")["total_net_input_bytes"] < 100_000
    assert redis.read_lists("shop") == old_run.lists

    required_bytes = str(error.value).partition("needs ")[2].split()[0].replace(",", "")
    client.config_set("client-query-buffer-limit", required_bytes)
    large_run.export(redis.url, "shop")
    assert redis.read_lists("shop") == large_run.lists


@pytest.mark.slow
def test_query_buffer_limit_applies_only_where_server_enforces_it(redis, client, large_run):
    client.config_set("client-query-buffer-limit", 2_000_000)
    if client.info()["redis_version"].startswith(("6.", "7.0.")):
        large_run.export(redis.url, "shop")
        assert redis.read_lists("shop") == large_run.lists
    else:
        with pytest.raises(SsnmError, match="client-query-buffer-limit is 2,000,000"):
            large_run.export(redis.url, "shop")


@pytest.mark.usefixtures("enforced_query_buffer_limit")
@pytest.mark.slow
def test_default_query_buffer_limit_applies_without_config_command(old_run, large_run, monkeypatch):
    monkeypatch.setattr("ssnm_sql.exporters.redis.DEFAULT_QUERY_BUFFER_BYTES", 2_000_000)
    with start_redis("--rename-command", "CONFIG", "") as server:
        old_run.export(server.url, "shop")
        with pytest.raises(SsnmError, match="client-query-buffer-limit is 2,000,000"):
            large_run.export(server.url, "shop")


@pytest.mark.slow
def test_disconnect_inside_transaction_preserves_previous_lists(redis, client, old_run, large_run, monkeypatch):
    def send_and_disconnect(exporter, *command, send_command=RedisExporter._send_command):
        reply = send_command(exporter, *command)
        if command[0] == b"MSET":
            client.client_kill_filter(_type="normal", skipme=True)
        return reply

    old_run.export(redis.url, "shop")
    monkeypatch.setattr(RedisExporter, "_send_command", send_and_disconnect)
    with pytest.raises(SsnmError, match="Cannot export"):
        large_run.export(redis.url, "shop")
    assert redis.read_lists("shop") == old_run.lists


@pytest.mark.parametrize("policy", ["noeviction", "allkeys-lru"])
@pytest.mark.slow
def test_insufficient_memory_preserves_previous_lists_without_eviction(redis, client, old_run, large_run, policy):
    old_run.export(redis.url, "shop")
    key_count = client.dbsize()
    client.config_set("maxmemory-policy", policy)
    client.config_set("maxmemory", client.info()["used_memory"] + 4_000_000)
    with pytest.raises(SsnmError, match="maxmemory"):
        large_run.export(redis.url, "shop")
    client.config_set("maxmemory", 0)
    assert (client.dbsize(), client.info()["evicted_keys"]) == (key_count, 0)
    assert redis.read_lists("shop") == old_run.lists


def test_export_fails_if_concurrent_export_commits_first(redis, old_run, new_run, monkeypatch):
    def export_and_stream(result, query, stream_batches=ExportedResult.stream_batches):
        monkeypatch.undo()
        new_run.export(redis.url, "shop")
        return stream_batches(result, query)

    monkeypatch.setattr(ExportedResult, "stream_batches", export_and_stream)
    with pytest.raises(SsnmError, match="Another export"):
        old_run.export(redis.url, "shop")
    assert redis.read_lists("shop") == new_run.lists


def test_missing_driver_error_names_package_extra(redis, monkeypatch):
    monkeypatch.delitem(sys.modules, "ssnm_sql.exporters.redis")
    monkeypatch.setitem(sys.modules, "redis", None)
    with pytest.raises(InputError, match=r"\[redis\] extra"):
        ssnm_sql.export(redis.url)


def test_cluster_mode_is_named(old_run):
    with (
        start_redis("--cluster-enabled", "yes", "--cluster-port", find_free_port()) as server,
        pytest.raises(InputError, match="Redis Cluster"),
    ):
        old_run.export(server.url, "shop")


@pytest.mark.parametrize(
    ("scheme", "query"), [("valkey", ""), ("redis", "?ssl=false"), ("redis", "?decode_responses=True")]
)
def test_url_variant_is_accepted(redis, old_run, new_run, scheme, query):
    for run in (old_run, new_run):
        run.export(redis.url.replace("redis", scheme) + query, "shop")
    assert redis.read_lists("shop") == new_run.lists


def test_url_variants_select_tls(old_run, tmp_path):
    require_program(shutil.which("openssl"), "openssl")
    certificate, key, port = tmp_path / "certificate.pem", tmp_path / "key.pem", find_free_port()
    openssl_command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*openssl_command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls_options = ["--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    with start_redis("--tls-port", port, *tls_options) as server, server.connect() as client:
        for scheme, query in [("redis", "&ssl=true"), ("rediss", ""), ("valkeys", "")]:
            client.flushall()
            old_run.export(f"{scheme}://:{PASSWORD}@127.0.0.1:{port}/0?ssl_ca_certs={certificate}{query}", "shop")
            assert server.read_lists("shop") == old_run.lists


@pytest.mark.parametrize(("query", "message"), [("pool_size=5", "'pool_size'"), ("ssl=maybe", "ssl=maybe")])
def test_invalid_url_parameter_is_named(redis, old_run, query, message):
    with pytest.raises(InputError, match=message):
        old_run.export(f"{redis.url}?{query}", "shop")


def test_id_with_nul_is_exported(redis, client, tmp_path):
    run = StoredRun(tmp_path, ["ann\0e", *build_ids(0, 40)])
    for _ in range(2):
        run.export(redis.url, "shop")
    assert json.loads(client.get("shop:recommendations:ann\0e"))["user_id"] == "ann\0e"
