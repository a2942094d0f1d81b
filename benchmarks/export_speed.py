"""Times `export` of ten million rows, and each server's own bulk loader on a preformatted file.

Usage: python benchmarks/export_speed.py DIRECTORY [prepare] [postgres] [redis] [files]
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import psutil
from resource_usage import measure_process

import ssnm_sql

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support import servers

USER_COUNT = int(os.environ.get("SSNM_BENCHMARK_USERS", 1_000_000))
ITEM_COUNT, TOP_N = 5_000, 10
PSQL_LOAD_SCRIPT = """
begin;
create table loaded (user_id text, item_id text, rank int, score float8, because_item_id text, run_id text);
\\copy loaded from '{}' (format csv, freeze)
alter table loaded add primary key (user_id, rank);
analyze loaded;
commit;
"""


def prepare_inputs(directory: Path) -> None:
    """Publish a run in which each user has two items, and write the bulk loaders' files, all in `directory`."""
    directory.mkdir(parents=True, exist_ok=True)
    with duckdb.connect() as connection:
        connection.sql(
            f"select 'user-' || n // 2 as user_id, 'item-' || (hash(n // 2) % {ITEM_COUNT} + hash(n) % 30) as item_id "
            f"from range({2 * USER_COUNT}) as numbers(n)"
        ).to_parquet(str(directory / "orders.parquet"))
    warehouse = directory / "warehouse"
    ssnm_sql.run(directory / "orders.parquet", warehouse=warehouse, scoring="sum", top_k=11, top_n=TOP_N)
    with duckdb.connect(warehouse / "warehouse.duckdb", read_only=True) as connection:
        connection.sql("from ssnm.recommendations").to_csv(str(directory / "rows.csv"), header=False)
    print(ssnm_sql.export(directory / "lines", warehouse=warehouse).rows)
    with (
        (directory / "lines/recommendations.jsonl").open("rb") as lines,
        (directory / "commands").open("wb") as commands,
    ):
        for line in map(bytes.rstrip, lines):
            key = f"loaded:recommendations:{json.loads(line)['user_id']}".encode()
            commands.write(b"*3\r\n$3\r\nSET\r\n$%d\r\n%s\r\n$%d\r\n%s\r\n" % (len(key), key, len(line), line))


def time_command(label: str, command: list[object], directory: Path) -> None:
    """Run `command` with its log in `directory`, and print its duration and peak memory after `label`."""
    subprocess.run(["sync"], check=True)
    usage = measure_process(command, directory / f"{label}.log")
    print(f"{label:<24}{usage.seconds:6.1f} s{usage.peak_bytes / 1e6:6.0f} MB", flush=True)


def time_export(label: str, destination: object, directory: Path, *flags: str) -> None:
    """Time an export with `flags` from the warehouse in `directory` to `destination`, and print it after `label`."""
    command = [sys.executable, "-m", "ssnm_sql", "export", destination, "--warehouse", directory / "warehouse", *flags]
    time_command(label, command, directory)


def time_server_export(label: str, server: servers.Server, directory: Path) -> None:
    """Time an export from `directory` as `label`, and print the CPU time of `server` and its exited children."""
    process = psutil.Process(server.process.pid)
    initial_seconds = sum(process.cpu_times()[:4])
    time_export(label, server.url, directory)
    time.sleep(1)  # PostgreSQL's backend exits after the client.
    print(f"{'  server CPU':<24}{sum(process.cpu_times()[:4]) - initial_seconds:6.1f} s", flush=True)


def benchmark_postgres(directory: Path) -> None:
    """Load the rows in `directory` with psql, and then export them twice."""
    script_path = directory / "load.sql"
    script_path.write_text(PSQL_LOAD_SCRIPT.format(directory / "rows.csv"))
    with servers.PostgresServer.run_temporarily() as server:
        command = [servers.find_program("psql"), server.url, "-v", "ON_ERROR_STOP=1", "-f", script_path]
        time_command("psql", command, directory)
        with server.connect() as client:
            client.execute("drop table loaded; checkpoint")
        for label in ("export to empty tables", "export to full tables"):
            time_server_export(label, server, directory)


def benchmark_redis(directory: Path) -> None:
    """Load the lists in `directory` with redis-cli, and then export them twice."""
    with servers.RedisServer.run_temporarily() as server, server.connect() as client:
        script = 'redis-cli -p "$0" -a "$1" --pipe < "$2"'
        command = ["sh", "-c", script, server.port, servers.PASSWORD, directory / "commands"]
        time_command("redis-cli", command, directory)
        client.flushall()
        for label in ("export to empty Redis", "export to full Redis"):
            client.config_resetstat()
            time_server_export(label, server, directory)
            print(f"{'  readers blocked':<24}{client.info('commandstats')['cmdstat_exec']['usec'] / 1e6:6.1f} s")


def benchmark_files(directory: Path) -> None:
    """Export the run in `directory` in each file format."""
    for file_format in ("jsonl", "csv", "parquet"):
        time_export(f"export to {file_format}", directory / "files", directory, "--format", file_format)


STAGES = {"prepare": prepare_inputs, "postgres": benchmark_postgres, "redis": benchmark_redis, "files": benchmark_files}

if __name__ == "__main__":
    for stage_name in sys.argv[2:] or STAGES:
        STAGES[stage_name](Path(sys.argv[1]).resolve())
