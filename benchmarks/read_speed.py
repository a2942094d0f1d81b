"""Times the read step on CSV files, against the engine's own unvalidated load of the same file into a table."""

import argparse
import resource
import time
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import duckdb
from datasets import DATA_DIRECTORY

from ssnm_sql.commands.common import open_validated_workspace
from ssnm_sql.config.commands import EstimateSettings
from ssnm_sql.config.loading import load_settings
from ssnm_sql.ingest.events import read_events
from ssnm_sql.workspace import Workspace

ENGINE_SETTINGS = {
    # DuckDB's limit does not cover the rest of the process, so it is lower than Spark's.
    "duckdb": {"memory_limit": "700MB"},
    "spark": {"spark.driver.memory": "1g", "spark.sql.catalogImplementation": "in-memory"},
}
TIME_FORMATS = {
    "iso": "%Y-%m-%d %H:%M:%S",
    "iso-utc": "%Y-%m-%dT%H:%M:%SZ",
    "iso-offset": "%Y-%m-%dT%H:%M:%S.%g+01:00",
}
CSV_VARIANTS = ("plain", "numeric", "quoted", *TIME_FORMATS)
ROWS_PER_SMALL_FILE = 10


def ensure_csv_file(row_count: int, variant: str = "plain") -> Path:
    """Return the path of a CSV file of this `variant` with `row_count` rows, creating it if necessary."""
    path = DATA_DIRECTORY / f"ratings-{row_count}-{variant}.csv"
    if not path.exists():
        timestamp = "1600000000 + hash(n + 1) % 100000000"
        if variant in TIME_FORMATS:
            timestamp = f"strftime(epoch_ms(({timestamp})::bigint * 1000), '{TIME_FORMATS[variant]}')"
        user_prefix, item_prefix = ("", "") if variant == "numeric" else ("u", "sku")
        DATA_DIRECTORY.mkdir(exist_ok=True)
        duckdb.sql(
            f"select '{user_prefix}' || n // 40 as user_id, '{item_prefix}' || hash(n) % 100000 as item_id, "
            f"(hash(-n) % 10 + 1) / 2 as rating, {timestamp} as timestamp from range({row_count}) as t(n)"
        ).write_csv(str(path), quoting="all" if variant == "quoted" else None)
    return path.resolve()


def ensure_csv_directory(file_count: int, variant: str) -> Path:
    """Return the path of a directory with `file_count` small CSV files of this `variant`, creating it if necessary."""
    directory = DATA_DIRECTORY / f"files-{file_count}-{variant}"
    if not directory.exists():
        directory.mkdir(parents=True)
        item_format = '"sku, {}"' if variant == "quoted" else "sku{}"
        for file_index in range(file_count):
            lines = "".join(f"u{file_index},{item_format.format(index)},4.5\n" for index in range(ROWS_PER_SMALL_FILE))
            (directory / f"{file_index}.csv").write_text(f"user_id,item_id,rating\n{lines}")
    return directory.resolve()


def time_read_step(workspace: Workspace, settings: EstimateSettings, path: Path, expected_row_count: int) -> float:
    """Return the seconds that reading `path` under `settings` takes in `workspace`. Check `expected_row_count`."""
    with workspace.open_scope() as scope:
        start_time = time.perf_counter()
        events = read_events(scope, settings.ingest, str(path))
        seconds = time.perf_counter() - start_time
    assert events.statistics.rows_kept == expected_row_count
    return seconds


def prepare_baseline_query(workspace: Workspace, engine_name: str, path: Path, variant: str) -> str:
    """Return a query with which `engine_name` loads `path`, a file of this `variant`, in `workspace`."""
    if engine_name == "duckdb":
        return f"select * from read_csv('{path}')"
    time_type = "timestamp" if variant in TIME_FORMATS else "bigint"
    columns = f"user_id string, item_id string, rating double, time {time_type}"
    workspace.engine.execute_statement(
        f"create or replace temporary view csv_rows ({columns}) using csv options (path '{path}', header true)"
    )
    return "select * from csv_rows"


def time_baseline_query(workspace: Workspace, query: str) -> float:
    """Return the seconds that `workspace` takes to store the result of `query` in a table."""
    start_time = time.perf_counter()
    table = workspace.engine.create_work_table("baseline", query)
    seconds = time.perf_counter() - start_time
    workspace.engine.drop_work_table(table)
    return seconds


def run_benchmark(arguments: argparse.Namespace, warehouse: str) -> None:
    """Print the read times of the inputs that `arguments` select, with work tables in `warehouse`."""
    connection = {"engine": arguments.engine, "conf": ENGINE_SETTINGS[arguments.engine], "warehouse": warehouse}
    settings = load_settings(EstimateSettings, {"input": ensure_csv_file(1000), **connection})
    with open_validated_workspace(settings) as workspace:
        # Warm up the engine.
        read_events(workspace, settings.ingest, settings.ingest.input)
        for variant, row_count in product(arguments.forms, arguments.rows):
            path = ensure_csv_file(row_count, variant)
            # Otherwise the baseline would run with the engine settings chosen for the warm-up file.
            workspace.engine.set_expected_rows(row_count)
            query = prepare_baseline_query(workspace, arguments.engine, path, variant)
            timings = [
                (time_baseline_query(workspace, query), time_read_step(workspace, settings, path, row_count))
                for _ in range(arguments.repeats)
            ]
            baseline_seconds, read_seconds = map(median, zip(*timings, strict=True))
            print(
                f"{variant}, {row_count:,} rows: baseline {baseline_seconds:.2f} s, "
                f"read step {read_seconds:.2f} s, {read_seconds / baseline_seconds:.2f}x"
            )
        for variant, file_count in product(("plain", "quoted"), arguments.files):
            path = ensure_csv_directory(file_count, variant)
            seconds = time_read_step(workspace, settings, path, ROWS_PER_SMALL_FILE * file_count)
            print(f"{variant}, {file_count:,} files: {seconds:.2f} s")
    print(f"Peak memory of this process: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", choices=ENGINE_SETTINGS, default="duckdb")
    parser.add_argument("--rows", type=int, nargs="*", default=[2_000_000, 20_000_000])
    parser.add_argument("--files", type=int, nargs="*", default=[2_000, 20_000])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--forms", nargs="+", choices=CSV_VARIANTS, default=list(CSV_VARIANTS))
    arguments = parser.parse_args()
    with TemporaryDirectory(prefix="ssnm-benchmark-") as warehouse:
        run_benchmark(arguments, warehouse)


if __name__ == "__main__":
    main()
