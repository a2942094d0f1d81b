"""Times every command on three input sizes with text ids, through the command line or the API."""

import argparse
import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
from datasets import ensure_dataset
from resource_usage import measure_process

import ssnm_sql
from ssnm_sql.mahout import run_job

USER_COUNTS = {"tiny": 100, "medium": 5000, "tenfold": 50_000}
# One measure for each kind of computation: counts, totals, windows over items, several sums, and baselines.
MEASURES = ("jaccard", "log_likelihood", "pearson", "bm25", "pearson_corated", "pearson_baseline")
# A label, a command and its options.
Invocation = tuple[str, str, dict[str, Any]]


def generate_invocations(source: Path, directory: Path) -> Iterator[Invocation]:
    """Yield the commands to time on `source`, with their files in `directory`. Later ones read earlier results."""
    new_events, integer_ids = directory / "new_events.parquet", directory / "integer_ids.csv"
    event_log, item_catalog = directory / "event_log.parquet", directory / "item_catalog.csv"
    ratings = duckdb.read_parquet(str(source))
    ratings.filter("user_id like '%0'").write_parquet(str(new_events))
    ratings.select("user_id[10:]::int, item_id[5:]::int, rating").write_csv(str(integer_ids), header=False)
    event_columns = "if(rating > 2, 'buy', 'view') as action, user_id || hash(item_id) % 3 as basket"
    ratings.select(f"user_id, item_id, {event_columns}").write_parquet(str(event_log))
    ratings.select("item_id, hash(item_id) % 100 as family").distinct().write_csv(str(item_catalog))

    yield "run", "run", {"input": source}
    yield "run, user-based", "run", {"input": source, "based_on": "users", "output": directory / "users"}
    for measure in MEASURES:
        yield f"run, {measure}", "run", {"input": source, "measure": measure, "top_n": 0, "output": directory / measure}
    action_options = {"input": event_log, "action_col": "action", "target_action": "buy", "output": directory / "shop"}
    rule_options = {"items": item_catalog, "max_per": "family=2", "fallback_by": "family", "backfill": "popular"}
    yield "run, actions and catalog", "run", action_options | rule_options
    yield "run, baskets", "run", {"input": event_log, "basket_col": "basket", "output": directory / "baskets"}
    yield "run, baseline scoring", "run", {"input": source, "scoring": "baseline"}
    yield "rollback", "rollback", {}
    yield "runs", "runs", {}
    yield "show", "show", {"user": "customer-00000001"}
    yield "export", "export", {"to": directory / "exported"}
    yield "recommend", "recommend", {"input": new_events}
    yield "predict", "predict", {"input": source, "pairs": new_events}
    yield "estimate", "estimate", {"input": source}
    yield "render", "render", {"input": source}
    yield "evaluate", "evaluate", {"input": source}
    yield "tune, 3 trials", "tune", {"input": source, "grid": {"top_k": ["20", "50", "100"]}}
    mahout_options = {"input": integer_ids, "output": directory / "mahout", "similarityClassname": "SIMILARITY_COSINE"}
    yield "mahout", "mahout", mahout_options


def format_flags(options: dict[str, Any]) -> Iterator[str]:
    """Yield the command-line arguments that are equivalent to the API's `options`."""
    for name, value in options.items():
        texts = [f"{key}={','.join(values)}" for key, values in value.items()] if name == "grid" else [str(value)]
        for text in texts:
            yield from (f"--{name.replace('_', '-')}", text)


def time_command(command: str, options: dict[str, Any], directory: Path, *, as_process: bool) -> float:
    """Return the seconds that `command` takes with `options`. If `as_process`, run it with a log in `directory`."""
    arguments = list(format_flags(options))
    if command == "mahout":
        arguments.insert(0, "recommenditembased")
    if as_process:
        return measure_process([sys.executable, "-m", "ssnm_sql", command, *arguments], directory / "log").seconds
    start_time = time.perf_counter()
    if command == "mahout":
        run_job(arguments)
    else:
        getattr(ssnm_sql, command)(**options)
    return time.perf_counter() - start_time


def start_spark(warehouse_directory: Path) -> None:
    """Start a session with its tables in `warehouse_directory`. API calls reuse it, as they would in a notebook."""
    from pyspark.sql import SparkSession

    from ssnm_sql.engines.spark.start_settings import build_local_settings

    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    settings = {
        **build_local_settings("8g"),
        "spark.driver.host": "127.0.0.1",
        "spark.sql.warehouse.dir": str(warehouse_directory),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    SparkSession.builder.master("local[*]").config(map=settings).getOrCreate().sparkContext.setLogLevel("ERROR")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", choices=("duckdb", "spark"), default="duckdb")
    parser.add_argument("--via", choices=("cli", "api"), default="cli")
    parser.add_argument("--sizes", nargs="+", choices=USER_COUNTS, default=list(USER_COUNTS))
    arguments = parser.parse_args()
    timings = defaultdict(list)
    with TemporaryDirectory(prefix="ssnm-benchmark-") as temporary_directory:
        if arguments.engine == "spark" and arguments.via == "api":
            start_spark(Path(temporary_directory))
        for size in arguments.sizes:
            directory = Path(temporary_directory, size)
            directory.mkdir()
            connection = {"engine": arguments.engine, "warehouse": directory, "schema": size}
            source = ensure_dataset(f"films-{USER_COUNTS[size]}")
            for label, command, options in generate_invocations(source, directory):
                seconds = time_command(command, options | connection, directory, as_process=arguments.via == "cli")
                timings[label].append(f"{seconds:.1f}")
                print(f"{size}: {label}, {seconds:.1f} s", file=sys.stderr, flush=True)
    print(f"| {arguments.engine}, {arguments.via} | {' | '.join(arguments.sizes)} |")
    print("|---" * (len(arguments.sizes) + 1) + "|")
    for label, durations in timings.items():
        print(f"| {label} | {' | '.join(durations)} |")


if __name__ == "__main__":
    main()
