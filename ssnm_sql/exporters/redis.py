"""Exports to Redis, with one key per list.

All commands are queued in one MULTI, which the server executes atomically at EXEC, or discards on a disconnect.
The previous export's keys are recognized by their values, because the server may evict any index of them.
"""

import marshal
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from tempfile import TemporaryFile
from typing import IO, Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import redis

from ssnm_sql.engines.base import MANAGED_COMMENT
from ssnm_sql.errors import InputError, SsnmError
from ssnm_sql.exporters.dropped_results import check_dropped_results
from ssnm_sql.exporters.results import EXPORTED_SCHEMAS, ExportedResult
from ssnm_sql.redaction import redact_secrets
from ssnm_sql.store.results import ResultSchema

CONNECT_TIMEOUT_SECONDS = 10
REPLY_TIMEOUT_SECONDS = 60
KEYS_PER_SCAN = 1000
# Estimates of the server's memory use. Redis stores a command both in the query buffer and as parsed arguments, and
# rounds up each allocation. The remainder is a margin for the writes of other clients.
MEMORY_BYTES_PER_ARGUMENT_BYTE = 4
MEMORY_BYTES_PER_KEY = 200
# Older servers do not count queued commands against client-query-buffer-limit. Valkey reports 7.2.
MIN_VERSION_WITH_MULTI_LIMIT = (7, 2)
# The default of client-query-buffer-limit, assumed if the server rejects CONFIG GET.
DEFAULT_QUERY_BUFFER_BYTES = 2**30
# An upper bound on an argument's framing in the query buffer, and on its pointer in the MULTI queue.
OVERHEAD_BYTES_PER_ARGUMENT = 16
RUN_ID_PATTERN = re.compile(rb"\d{8}_\d{6}_\d{3}[0-9a-f]{6}\Z")


class CommandSpool:
    """Buffers a transaction's commands in a file, so that its size is known before any command is sent."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.command_sizes: list[int] = []
        self.query_buffer_bytes = 0

    def append_command(self, *command: bytes) -> None:
        """Append `command`, which is a command name followed by its arguments."""
        self.command_sizes.append(self.file.write(marshal.dumps(command)))
        self.query_buffer_bytes += sum(map(len, command)) + OVERHEAD_BYTES_PER_ARGUMENT * len(command)

    def read_commands(self) -> Iterator[Sequence[bytes]]:
        """Return the commands in the order in which they were appended."""
        self.file.seek(0)
        return (marshal.loads(self.file.read(size)) for size in self.command_sizes)


class RedisExporter:
    """Writes results through `client` to the keys that start with `namespace`."""

    def __init__(self, client: Any, namespace: str) -> None:
        self.client = client
        self.namespace = namespace
        self.run_id_key = f"{namespace}:run_id".encode()
        # The transaction uses a raw connection, because a client would reconnect and continue outside the MULTI.
        try:
            self.connection = client.connection_pool.make_connection()
        except TypeError as error:
            # redis-py passes each query parameter of the URL to the connection's constructor.
            raise InputError(f"--to has a parameter that redis-py does not accept: {error}. Remove it.") from error
        server_info = client.info()
        if server_info.get("cluster_enabled"):
            raise InputError(
                "--to is a Redis Cluster node. An export is one transaction, which cannot span hash slots. "
                "Use a server with cluster mode disabled."
            )
        self.eviction_limit_bytes = _get_eviction_limit(server_info)
        self.version = tuple(map(int, re.findall(r"\d+", str(server_info["redis_version"]))))

    def write_results(self, results: Sequence[ExportedResult], *, accept_drop: bool) -> dict[str, str]:
        """Replace the previous export with `results`, and return the key pattern of each result by name.

        `accept_drop` allows a result to be empty or missing although the previous export has keys for it.
        """
        workspace = results[0].workspace
        with TemporaryFile() as file:
            spool = CommandSpool(file)
            try:
                # Every export sets run_id_key, so EXEC fails if another export commits first.
                self._send_command("WATCH", self.run_id_key)
                with workspace.track_step("old keys"):
                    exported_names = self._append_deletes(spool)
                check_dropped_results(lambda name: name in exported_names, results, accept_drop=accept_drop)
                self._append_lists(spool, results)
                self._check_query_buffer(spool.query_buffer_bytes)
                with workspace.track_step("switch"):
                    self._execute_transaction(spool)
            finally:
                self.connection.disconnect()
        return {result.name: f"{self._get_key_prefix(result.name)}*" for result in results}

    def _get_key_prefix(self, name: str) -> str:
        return f"{self.namespace}:{name}:"

    def _send_command(self, *command: str | bytes) -> Any:
        self.connection.send_command(*command, check_health=False)
        return self.connection.read_response()

    def _append_deletes(self, spool: CommandSpool) -> set[str]:
        """Append a DEL of the previous export's keys to `spool`, and return the names of its results."""
        self._check_values([self.run_id_key], RUN_ID_PATTERN)
        # Earlier releases listed the keys, and so the user ids, in this key.
        manifest_key = f"{self.namespace}:keys".encode()
        if (
            self.client.type(manifest_key) == b"list"
            and self.client.lindex(manifest_key, 0) == MANAGED_COMMENT.encode()
        ):
            spool.append_command(b"DEL", manifest_key)
        exported_names = set()
        value_patterns = {name: _compile_list_pattern(schema) for name, schema in EXPORTED_SCHEMAS.items()}
        for scanned_keys in self._scan_namespace():
            for name, value_pattern in value_patterns.items():
                prefix = self._get_key_prefix(name).encode()
                if keys := [key for key in scanned_keys if key.startswith(prefix)]:
                    self._check_values(keys, value_pattern)
                    spool.append_command(b"DEL", *keys)
                    exported_names.add(name)
        return exported_names

    def _scan_namespace(self) -> Iterator[list[bytes]]:
        """Yield batches of the keys in the namespace. SCAN may return a key more than once."""
        pattern = re.sub(r"([\\*?\[\]])", r"\\\1", self.namespace) + ":*"
        cursor = None
        while cursor != 0:
            cursor, keys = self.client.scan(cursor or 0, pattern, KEYS_PER_SCAN)
            yield keys

    def _check_values(self, keys: Sequence[bytes], value_pattern: re.Pattern[bytes]) -> None:
        """Raise InputError if one of `keys` exists and its value does not match `value_pattern`."""
        for key, value in zip(keys, self.client.mget(keys), strict=True):
            if value is None:
                # MGET returns None both for an evicted key and for a value that is not a string.
                is_external = self.client.type(key) not in (b"none", b"string")
            else:
                is_external = not value_pattern.match(value)
            if is_external:
                raise InputError(
                    f"The key {key.decode(errors='replace')} was not written by ssnm-sql, so nothing was exported. "
                    "Delete it, or choose another --namespace."
                )

    def _append_lists(self, spool: CommandSpool, results: Sequence[ExportedResult]) -> None:
        spool.append_command(b"MSET", self.run_id_key, results[0].run_id.encode())
        for result in results:
            with result.workspace.track_step(result.name):
                prefix = self._get_key_prefix(result.name)
                for batch in result.stream_batches(result.build_json_lists()):
                    arguments = (text.encode() for key, content, _ in batch for text in (prefix + key, content))
                    spool.append_command(b"MSET", *arguments)

    def _check_query_buffer(self, required_bytes: int) -> None:
        """Raise SsnmError if a transaction of `required_bytes` exceeds client-query-buffer-limit."""
        if self.version < MIN_VERSION_WITH_MULTI_LIMIT:
            return
        try:
            [limit_bytes] = map(int, self.client.config_get("client-query-buffer-limit").values())
            note = ""
        except (redis.ResponseError, ValueError):
            limit_bytes, note = DEFAULT_QUERY_BUFFER_BYTES, " (assumed, because CONFIG GET is unavailable)"
        if required_bytes > limit_bytes:
            raise SsnmError(
                f"The export needs {required_bytes:,} bytes in one transaction, but Redis's client-query-buffer-limit "
                f"is {limit_bytes:,}{note}. Nothing was exported. Raise that limit if the server allows it, reduce "
                "the run with --top-n, --top-k or --users, or export to PostgreSQL."
            )

    def _execute_transaction(self, spool: CommandSpool) -> None:
        self._send_command("MULTI")
        queued_key_count = 0
        for name, *arguments in spool.read_commands():
            self._require_free_memory(arguments, queued_key_count)
            self._send_command(name, *arguments)
            if name == b"MSET":
                queued_key_count += len(arguments) // 2
        if self._send_command("EXEC") is None:
            raise SsnmError(
                f"Another export, or an eviction, changed {self.run_id_key.decode()} during this export, "
                "so nothing was exported. Export again."
            )

    def _require_free_memory(self, arguments: Sequence[bytes], queued_key_count: int) -> None:
        """Raise SsnmError if a command with `arguments`, after `queued_key_count` keys, could cause an eviction."""
        if not self.eviction_limit_bytes:
            return
        required_bytes = MEMORY_BYTES_PER_ARGUMENT_BYTE * sum(map(len, arguments))
        required_bytes += MEMORY_BYTES_PER_KEY * (queued_key_count + len(arguments))
        if self.client.info("memory")["used_memory"] + required_bytes > self.eviction_limit_bytes:
            raise SsnmError(
                "Redis does not have enough memory for both the previous and the new lists, and would evict keys. "
                "Nothing was exported. Increase its maxmemory."
            )


def _compile_list_pattern(schema: ResultSchema) -> re.Pattern[bytes]:
    """Return a pattern for the start of a value that json_lists.sql writes for `schema`, up to its first score."""
    role = schema.candidate_role
    json_scalar = r'(?:"(?:[^"\\]|\\.)*"|[^",]+)'
    key_fields = "".join(f'"{column}":{json_scalar},' for column in schema.key_columns)
    return re.compile(rf'\{{{key_fields}"{role}s":\[\{{"{role}_id":{json_scalar},"score":'.encode())


def _normalize_url(url: str) -> str:
    """Return `url` in redis-py's form: the scheme is redis or rediss, and it alone selects TLS."""
    parts = urlsplit(url)
    parameters = dict(parse_qsl(parts.query))
    # The export compares replies as bytes.
    parameters.pop("decode_responses", None)
    ssl = parameters.pop("ssl", "false").lower()
    if ssl not in ("true", "1", "false", "0"):
        raise InputError(f"--to has ssl={ssl}; expected true or false.")
    scheme = "rediss" if parts.scheme in ("rediss", "valkeys") or ssl in ("true", "1") else "redis"
    return f"{scheme}://{parts.netloc}{parts.path}?{urlencode(parameters)}"


def _get_eviction_limit(server_info: dict[str, Any]) -> int:
    """Return the memory use in bytes above which the server evicts keys, or 0 if it never does."""
    return 0 if server_info.get("maxmemory_policy") == "noeviction" else int(server_info.get("maxmemory", 0))


def _create_client(url: str) -> Any:
    """Return a client for `url`.

    redis-py's error message is suppressed, because it quotes the invalid text, which may be part of the password.
    """
    try:
        parts = urlsplit(url)
        # redis-py would treat a non-numeric path as database 0. An @ after the host indicates an unencoded password.
        if re.fullmatch(r"/?\d*", parts.path) and "@" not in parts.query + parts.fragment:
            return redis.Redis.from_url(
                _normalize_url(url),
                password=os.environ.get("REDISCLI_AUTH"),
                socket_connect_timeout=CONNECT_TIMEOUT_SECONDS,
                socket_timeout=REPLY_TIMEOUT_SECONDS,
            )
    except ValueError:
        pass
    raise InputError("--to is not a valid Redis URL. Write redis://host:port/0, and percent-encode a password.")


@contextmanager
def open_exporter(url: str, namespace: str) -> Iterator[RedisExporter]:
    """Connect to the server at `url`, and yield an exporter to `namespace`. Driver errors are raised as SsnmError."""
    try:
        with closing(_create_client(url)) as client:
            yield RedisExporter(client, namespace)
    except redis.RedisError as error:
        raise SsnmError(
            f"Cannot export to {redact_secrets(url)}: {str(error).rstrip('.')}. No list was partially replaced. "
            "Check the server (maxmemory, client-query-buffer-limit), the URL and the credentials (REDISCLI_AUTH), "
            "and export again."
        ) from error
