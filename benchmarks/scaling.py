"""Measures how a run scales with users, workers and skew, and the cost of learned weights, rules and actions.

Each experiment takes a temporary `directory` and the name of an `engine`. Those that require Spark ignore `engine`.
"""

import argparse
import json
import os
import runpy
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

import duckdb
from datasets import ensure_dataset
from resource_usage import measure_process

from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines.spark.start_settings import build_start_settings
from ssnm_sql.run_statistics import RunStatistics

PROJECT_ROOT = Path(__file__).parents[1]
SAMPLE_PATH = PROJECT_ROOT / "warehouse/sample/ratings.csv"
SUM_SCORING_FLAGS = ("--scoring", "sum", "--min-support", 1)
PAPER_FLAGS = ("--measure", "pearson", "--top-k", 50, "--threshold", 0.01, "--top-n", 0, *SUM_SCORING_FLAGS)
FIT_STEPS = ("actions", "cut", "similarities", "weights", "store neighbours")


@dataclass(frozen=True)
class RunMeasurement:
    """The statistics and the resource usage of one `ssnm-sql run` process."""

    statistics: RunStatistics
    step_seconds: Mapping[str, float]
    seconds: float
    peak_gb: float
    # One per result table.
    checksums: list[int]


def compute_checksum(path: Path) -> int:
    """Return a checksum of the ids and ranks in the Parquet file or directory `path`.

    Scores are omitted, because their last digits depend on the order of summation.
    """
    files = [str(part) for part in path.glob("part-*")] or [str(path)]
    query = "select sum(hash(*columns('_id$|rank')) % 1000003) from read_parquet($1)"
    return duckdb.execute(query, [files]).fetchall()[0][0]


def measure_run(directory: Path, source: Path, *flags: object) -> RunMeasurement:
    """Run on `source` with `flags` in a subprocess, with its warehouse and its output in `directory`."""
    with TemporaryDirectory(dir=directory) as output_directory:
        command = [sys.executable, "-m", "ssnm_sql", "run", source, "--output", output_directory, *flags]
        usage = measure_process([*command, "--warehouse", directory], directory / "log")
        record = json.loads(Path(output_directory, "run.json").read_text())
        checksums = [compute_checksum(path) for path in sorted(Path(output_directory).glob("*.parquet"))]
    statistics = RunStatistics.from_counts(record["counts"])
    return RunMeasurement(statistics, record["step_seconds"], usage.seconds, usage.peak_bytes / 2**30, checksums)


def print_run(label: str, run: RunMeasurement) -> None:
    """Print the size and the cost of `run` after `label`."""
    similarity = run.statistics.similarity
    print(
        f"{label}: {run.statistics.interactions.interactions:,} rows, {similarity.pairs:,} pairs, "
        f"{similarity.plan} plan; similarities {run.step_seconds['similarities']:.1f} s, "
        f"process {run.seconds:.1f} s, {run.peak_gb:.1f} GB\n"
        f"  {', '.join(f'{step} {seconds:.1f} s' for step, seconds in run.step_seconds.items())}",
        flush=True,
    )


def print_rule_overhead(directory: Path, source: Path, engine: str, rule_flags: Sequence[object]) -> None:
    """Print the time of a run on `source` and `engine` in `directory`, without and with `rule_flags`."""
    timings = [
        [measure_run(directory, source, "--engine", engine, *flags).seconds for flags in ((), rule_flags)]
        for _ in range(_get_repeat_count(engine))
    ]
    baseline_seconds, seconds = map(median, zip(*timings, strict=True))
    print(f"no rules {baseline_seconds:.1f} s, all rules {seconds:.1f} s ({seconds / baseline_seconds - 1:+.0%})")


def _get_repeat_count(engine: str) -> int:
    return 1 if engine == "spark" else 3


def add_timestamps(directory: Path, dataset_name: str) -> Path:
    """Copy `dataset_name` into `directory` with timestamps over one year, so that recency and trend are computed."""
    path = directory / f"{dataset_name}.parquet"
    timestamp = "(1700000000 + hash(user_id, item_id) % 31536000)::bigint"
    duckdb.sql(f"select *, {timestamp} as timestamp from '{ensure_dataset(dataset_name)}'").write_parquet(str(path))
    return path


@contextmanager
def start_local_cluster(directory: Path) -> Iterator[tuple[str, ...]]:
    """Start a cluster in `directory` and yield its connection flags. Each worker has 1 GB and one core."""
    cluster = runpy.run_path(str(PROJECT_ROOT / "warehouse/cluster.py"))["Cluster"](directory, 1500)
    cluster.start()
    try:
        # Without pinning, a single executor would run its JIT compiler and garbage collector on the idle core.
        for worker_number, core in zip((1, 2), os.sched_getaffinity(0), strict=False):
            for thread in cluster.list_processes()[f"worker{worker_number}"].threads():
                with suppress(ProcessLookupError):
                    os.sched_setaffinity(thread.id, {core})
        yield ("--engine", "spark", "--master", cluster.master, "--metastore", cluster.metastore)
    finally:
        cluster.stop()


def benchmark_user_scaling(directory: Path, engine: str) -> None:
    """Reproduce the paper's Figure 7: run time by number of users."""
    for user_count in (1000, 10_000):
        run = measure_run(directory, ensure_dataset(f"paper-{user_count}"), "--engine", engine, *PAPER_FLAGS)
        print_run(f"{user_count:,} users", run)


def benchmark_full_paper_size(directory: Path, engine: str) -> None:
    """Run on data of the paper's full size, with the paper's settings."""
    run = measure_run(directory, ensure_dataset("paper-1800000"), "--engine", engine, *PAPER_FLAGS)
    print_run("1,800,000 users", run)


def benchmark_large_catalog(directory: Path, engine: str) -> None:
    """Run on five million items. Few pairs have two common users, so --min-support is 1."""
    run = measure_run(directory, ensure_dataset("marketplace"), "--engine", engine, "--min-support", 1, "--top-k", 20)
    print_run(f"{run.statistics.interactions.items:,} items", run)


def benchmark_paper_partition(directory: Path, engine: str) -> None:
    """Run on data of the size of one of the paper's partitions, with the paper's settings."""
    _run_on_partition(directory, engine, *PAPER_FLAGS)


def benchmark_default_partition(directory: Path, engine: str) -> None:
    """Run on the same partition with the default measure and scoring, and recommend for every user."""
    _run_on_partition(directory, engine)


def _run_on_partition(directory: Path, engine: str, *flags: object) -> None:
    memory_flags = ("--conf", "memory_limit=8GB") if engine == "duckdb" else ()
    run = measure_run(directory, ensure_dataset("paper-200000"), "--engine", engine, *memory_flags, *flags)
    print_run("200,000 users", run)


def benchmark_startup(directory: Path, _engine: str) -> None:
    """Compare a run on the sample with a script that starts Spark and its metastore and loads the sample."""
    script = (
        "import json, sys; from pyspark.sql import SparkSession\n"
        "spark = SparkSession.builder.config(map=json.loads(sys.argv[1])).getOrCreate()\n"
        "spark.read.csv(sys.argv[2], header=True).write.saveAsTable('ratings'); spark.stop()"
    )
    timings = []
    for repeat_index in range(3):
        connection = ConnectionOptions(warehouse=directory / f"baseline{repeat_index}")
        settings = build_start_settings(connection, directory, needs_metastore=True)
        commands = (
            ["-c", script, json.dumps(settings), SAMPLE_PATH],
            [
                "-m",
                "ssnm_sql",
                "run",
                SAMPLE_PATH,
                "--engine",
                "spark",
                "--warehouse",
                directory / f"run{repeat_index}",
            ],
        )
        timings.append([measure_process([sys.executable, *command], directory / "log").seconds for command in commands])
    baseline_seconds, seconds = map(median, zip(*timings, strict=True))
    print(f"baseline script {baseline_seconds:.1f} s, run {seconds:.1f} s ({seconds / baseline_seconds:.2f}x)")


def benchmark_low_memory(directory: Path, _engine: str) -> None:
    """Run the native plan and the shuffle plan on the `shop` dataset, on a cluster with 1 GB per process."""
    flags = ("--measure", "cosine", "--binary", "--top-k", 50, *SUM_SCORING_FLAGS)
    with start_local_cluster(directory) as connection_flags:
        for plan in ("native", "shuffle"):
            run = measure_run(directory, ensure_dataset("shop"), *connection_flags, *flags, "--plan", plan)
            print_run(f"{run.statistics.similarity.blocks} blocks, checksums {run.checksums}", run)


def benchmark_worker_scaling(directory: Path, _engine: str) -> None:
    """Reproduce the paper's Figure 6: speedup by number of workers. Both orders run, to cancel drift in CPU speed."""
    source = ensure_dataset("paper-40000")
    timings: dict[int, list[dict[str, float]]] = {1: [], 2: []}
    with start_local_cluster(directory) as connection_flags:
        for worker_count in (1, 2, 2, 1):
            flags = (*connection_flags, *PAPER_FLAGS, "--conf", f"spark.cores.max={worker_count}")
            run = measure_run(directory, source, *flags)
            print_run(f"{worker_count} of 2 workers", run)
            timings[worker_count].append({"process": run.seconds, **run.step_seconds})
    for name in ("process", "similarities"):
        speedups = [serial[name] / parallel[name] for serial, parallel in zip(timings[1], timings[2], strict=True)]
        print(f"{name}: speedup {speedups[0]:.2f} and {speedups[1]:.2f}, geometric mean {geometric_mean(speedups):.2f}")


def benchmark_skew(directory: Path, engine: str) -> None:
    """Run on an input with an item that every user has and a user with a million rows. Print Spark's longest tasks."""
    source, dataset = directory / "skewed.parquet", ensure_dataset("shop-100000")
    duckdb.sql(
        f"""
        select user_id, item_id from '{dataset}'
        union all select distinct user_id, 'everyone' from '{dataset}'
        union all select 'robot', printf('SKU-%07d', n) from range(1000000) as t(n)
        """
    ).write_parquet(str(source))
    if engine == "duckdb":
        print_run("skewed", measure_run(directory, source))
        return
    flags = ["--engine", "spark"]
    for key, value in {"enabled": "true", "dir": directory, "compress": "false", "rolling.enabled": "false"}.items():
        flags += ["--conf", f"spark.eventLog.{key}={value}"]
    print_run("skewed", measure_run(directory, source, *flags))

    stage_descriptions, task_seconds = {}, defaultdict(list)
    event_log_path = next(directory.glob("local-*"))
    for event in map(json.loads, event_log_path.read_text().splitlines()):
        if event["Event"] == "SparkListenerStageSubmitted":
            stage_descriptions[event["Stage Info"]["Stage ID"]] = event["Properties"].get("spark.job.description", "")
        elif event["Event"] == "SparkListenerTaskEnd":
            task_seconds[event["Stage ID"]].append(event["Task Metrics"]["Executor Run Time"] / 1000)
    for stage_id, seconds in sorted(task_seconds.items(), key=lambda entry: -max(entry[1]))[:5]:
        print(
            f"{stage_descriptions[stage_id]}: {len(seconds)} tasks, "
            f"longest {max(seconds):.1f} s, median {median(seconds):.1f} s"
        )


def benchmark_rules(directory: Path, engine: str) -> None:
    """Measure the cost of rules on Gowalla: 1,000 unknown users, 95% eligible items and 200,000 exclusions."""
    source = ensure_dataset("gowalla")
    queries = {
        "users": f"select distinct user_id from '{source}' union select 10000000 + n from range(1000) as t(n)",
        "items": f"select distinct item_id from '{source}' where item_id % 20 > 0",
        "exclude": "select hash(n) % 29858 as user_id, hash(-n) % 40981 as item_id from range(200000) as t(n)",
    }
    flags: list[object] = ["--backfill", "popular"]
    for option, query in queries.items():
        duckdb.sql(query).write_csv(str(directory / f"{option}.csv"))
        flags += [f"--{option}", directory / f"{option}.csv"]
    print_rule_overhead(directory, source, engine, flags)


def benchmark_learned_scoring(directory: Path, engine: str) -> None:
    """Compare a default run with one under --scoring sum, on each dataset in $BENCHMARK_SETS."""
    for name in os.environ.get("BENCHMARK_SETS", "retail gowalla dense shop paper").split():
        source = add_timestamps(directory, name)
        sum_run = measure_run(directory, source, "--engine", engine, "--scoring", "sum")
        default_run = measure_run(directory, source, "--engine", engine)
        print(
            f"{name}: sum {sum_run.seconds:.1f} s, default {default_run.seconds:.1f} s "
            f"({default_run.seconds / sum_run.seconds:.2f}x), {default_run.peak_gb:.1f} GB",
            flush=True,
        )


def benchmark_growth(directory: Path, engine: str) -> None:
    """Compare default runs on 50,000 and on 500,000 users."""
    for user_count in (50_000, 500_000):
        source = add_timestamps(directory, f"shop-{user_count}")
        print_run(f"{user_count:,} users", measure_run(directory, source, "--engine", engine))


def benchmark_item_catalog(directory: Path, engine: str) -> None:
    """Measure the cost of --max-per and --fallback-by on Gowalla, with 200 item groups and 95% of items in stock."""
    source, items_path = ensure_dataset("gowalla"), directory / "items.csv"
    columns = "item_id, hash(item_id) % 200 as family, item_id % 20 as stock"
    duckdb.sql(f"select distinct {columns} from '{source}'").write_csv(str(items_path))
    flags = ("--items", items_path, "--items-where", "stock > 0", "--max-per", "family=2", "--fallback-by", "family")
    print_rule_overhead(directory, source, engine, flags)


def benchmark_actions(directory: Path, engine: str) -> None:
    """Run on half of Gowalla as purchases, without and with all of Gowalla as views."""
    source, gowalla = directory / "actions.parquet", ensure_dataset("gowalla")
    duckdb.sql(
        f"""
        select user_id, item_id, 'view' as action from '{gowalla}'
        union all select user_id, item_id, 'buy' from '{gowalla}' where hash(user_id, item_id) % 2 = 0
        """
    ).write_parquet(str(source))
    for label, flags in (
        ("purchases only", ("--where", "action = 'buy'")),
        ("with views", ("--action-col", "action", "--target-action", "buy")),
    ):
        runs = [measure_run(directory, source, "--engine", engine, *flags) for _ in range(_get_repeat_count(engine))]
        similarity = runs[0].statistics.similarity
        pair_count = similarity.pairs + (similarity.pairs_across_actions or 0)
        timings = {
            "fit": median(sum(run.step_seconds.get(step, 0) for step in FIT_STEPS) for run in runs),
            "process": median(run.seconds for run in runs),
        }
        texts = (
            f"{name} {seconds:.1f} s ({seconds / pair_count * 1e9:.0f} ns per pair)"
            for name, seconds in timings.items()
        )
        print(f"{label}: {pair_count:,} pairs; {', '.join(texts)}", flush=True)


EXPERIMENTS = {
    "users": benchmark_user_scaling,
    "paper": benchmark_full_paper_size,
    "items": benchmark_large_catalog,
    "partition": benchmark_paper_partition,
    "defaults": benchmark_default_partition,
    "sample": benchmark_startup,
    "small": benchmark_low_memory,
    "workers": benchmark_worker_scaling,
    "skew": benchmark_skew,
    "rules": benchmark_rules,
    "learned": benchmark_learned_scoring,
    "growth": benchmark_growth,
    "catalog": benchmark_item_catalog,
    "actions": benchmark_actions,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=EXPERIMENTS)
    parser.add_argument("--engine", choices=("duckdb", "spark"), default="duckdb")
    arguments = parser.parse_args()
    with TemporaryDirectory(prefix="ssnm-benchmark-") as directory:
        EXPERIMENTS[arguments.experiment](Path(directory), arguments.engine)


if __name__ == "__main__":
    main()
