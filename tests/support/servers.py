"""Temporary PostgreSQL and Redis servers on free ports of 127.0.0.1."""

import json
import os
import resource
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import redis

from support.exports import group_lists, parse_entries, require_program

PASSWORD = "open-sesame-42"
START_TIMEOUT_SECONDS = 60
RESULT_NAMES = ("similar_items", "recommendations")


def find_program(name):
    """Return the path of the program `name`, or None. Debian installs PostgreSQL's programs outside the PATH."""
    debian_paths = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return str(debian_paths[-1]) if debian_paths else shutil.which(name)


def find_free_port():
    """Return a TCP port of 127.0.0.1 that is not in use."""
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class Server:
    """A server process that keeps its data in `directory`, and is started with the additional `arguments`."""

    os_user = None

    def __init__(self, directory, arguments=()):
        self.directory = Path(directory)
        self.port = find_free_port()
        self.arguments = [str(argument) for argument in arguments]

    @classmethod
    @contextmanager
    def run_temporarily(cls, **options):
        """Yield a started server that is constructed with `options`, and then stop it and delete its data."""
        require_program(find_program(cls.program_name), cls.program_name)
        with TemporaryDirectory(prefix="ssnm-server-") as directory:
            server = cls(directory, **options)
            try:
                server.start()
                yield server
            finally:
                server.stop()

    def start(self, max_file_bytes=None):
        """Start the process and wait until it accepts connections. `max_file_bytes` limits the size of its files."""
        limit_file_size = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))
        with (self.directory / "log").open("w") as log:
            self.process = subprocess.Popen(
                [find_program(self.program_name), *self.build_arguments(), *self.arguments],
                stdout=log,
                stderr=log,
                cwd=self.directory,
                user=self.os_user,
                preexec_fn=limit_file_size if max_file_bytes else None,
            )
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while time.monotonic() < deadline and self.process.poll() is None:
            with suppress(psycopg.OperationalError, redis.ConnectionError):
                return self.check_connection()
            time.sleep(0.05)
        raise RuntimeError(f"The server did not start:\n{(self.directory / 'log').read_text()}")

    def stop(self):
        """Stop the process without a clean shutdown, as in a crash."""
        self.process.send_signal(self.crash_signal)
        self.process.wait()


class PostgresServer(Server):
    """A new PostgreSQL cluster or, with `primary`, a streaming standby of that server."""

    program_name = "postgres"
    crash_signal = signal.SIGQUIT
    # PostgreSQL does not run as root.
    os_user = "nobody" if os.geteuid() == 0 else None

    def __init__(self, directory, arguments=(), primary=None, initdb_arguments=()):
        super().__init__(directory, arguments)
        self.url = f"postgresql://shop:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        (self.directory / "password").write_text(PASSWORD)
        if self.os_user:
            shutil.chown(directory, self.os_user)
        if primary:
            command = [find_program("pg_basebackup"), "-D", "data", "-d", primary.url]
            command += ["--write-recovery-conf", "--checkpoint=fast"]
        else:
            command = [find_program("initdb"), "data", "-U", "shop", "--pwfile=password", "-A", "scram-sha-256"]
            command += ["-E", "utf8", "--locale=C", *initdb_arguments]
        subprocess.run([*command, "--no-sync"], cwd=directory, user=self.os_user, check=True, capture_output=True)

    def build_arguments(self):
        return ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]

    def connect(self):
        return psycopg.connect(self.url, autocommit=True)

    def check_connection(self):
        self.connect().close()

    def execute_sql(self, statement, *parameters):
        """Execute `statement` with `parameters` on a new connection, and return its rows if it is a query."""
        with self.connect() as client:
            cursor = client.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def read_lists(self, namespace):
        """Return the lists in the schema `namespace` by result name. One statement reads both results atomically."""
        rows = self.execute_sql(
            f"select 'similar_items', item_id, similar_item_id, rank, similarity from {namespace}.similar_items "
            f"union all select 'recommendations', user_id, item_id, rank, score from {namespace}.recommendations"
        )
        return {name: group_lists(row[1:] for row in rows if row[0] == name) for name in RESULT_NAMES}


class RedisServer(Server):
    """A Redis server that saves its data only on request."""

    program_name = "redis-server"
    crash_signal = signal.SIGKILL

    def __init__(self, directory, arguments=()):
        super().__init__(directory, arguments)
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"

    def build_arguments(self):
        return ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", PASSWORD, "--save", ""]

    def connect(self):
        return redis.Redis.from_url(self.url, decode_responses=True)

    def check_connection(self):
        with self.connect() as client:
            client.ping()

    def read_lists(self, namespace):
        """Return the lists in `namespace` by result name. One script reads both results atomically."""
        script = """
            local entries = {}
            for i, key in ipairs(redis.call('keys', ARGV[1])) do entries[i] = {key, redis.call('get', key)} end
            return entries"""
        with self.connect() as client:
            entries = client.eval(script, 0, f"{namespace}:*:*")
        lists = {name: {} for name in RESULT_NAMES}
        for key, value in entries:
            _, result_name, list_key = key.split(":", 2)
            lists[result_name][list_key] = parse_entries(json.loads(value))
        return lists
