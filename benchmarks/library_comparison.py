"""Times ssnm-sql and other libraries on the same job, in interleaved runs, and checks that their outputs agree."""

import argparse
import json
import math
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import duckdb
from datasets import ensure_cut_dataset
from resource_usage import measure_process

from ssnm_sql.engines.spark.start_settings import build_local_settings

BENCHMARK_DIRECTORY = Path(__file__).parent
LIBRARY_REQUIREMENTS = ("replay-rec[spark]==0.22.0", "implicit", "similaripy", "sparse_dot_topn")
# These run in a separate virtual environment.
LIBRARY_IMPLEMENTATIONS = ("replay", "mllib", "implicit", "similaripy", "sparse_dot_topn")
# For each implementation, the configuration of ssnm-sql that its ratios refer to.
REFERENCES = {
    "ssnm-spark": "ssnm-spark",
    "ssnm-spark-sql": "ssnm-spark",
    "ssnm-spark-shuffle": "ssnm-spark",
    "plain-spark": "ssnm-spark",
    "replay": "ssnm-spark",
    "mllib": "ssnm-spark",
    "ssnm-duckdb": "ssnm-duckdb",
    "plain-duckdb": "ssnm-duckdb",
    "implicit": "ssnm-duckdb",
    "similaripy": "ssnm-duckdb",
    "sparse_dot_topn": "ssnm-duckdb",
}
REPORTED_METRICS = ("start", "prepare", "similarity", "recommendation", "process", "shuffle_bytes", "peak_bytes")
METRICS_WITHOUT_RATIO = ("start", "prepare", "peak_bytes")
# Relative tolerances. Breaking a tie between neighbors differently changes recommendation scores slightly.
TOLERANCES = {"similar_items_rows": 1e-4, "similar_items_sum": 1e-4, "recommendations_sum": 0.02}
DEFAULT_INTERACTION_CUT = 600
Metrics = dict[str, float]


def ensure_library_environment(directory: Path) -> Path:
    """Return the interpreter of the environment in `directory`, creating it with this project's Spark version."""
    python = directory / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", directory], check=True)
        requirements = [*LIBRARY_REQUIREMENTS, f"pyspark=={version('pyspark')}"]
        subprocess.run([python, "-m", "pip", "install", "-q", *requirements], check=True)
    return python


def run_implementation(python: Path, implementation: str, dataset: Path, timeout_seconds: float) -> Metrics:
    """Run `implementation` on `dataset` with the interpreter `python`, and return its metrics.

    If the similarity stage exceeds `timeout_seconds`, the process is killed and the metrics contain `timed_out`.
    """
    with TemporaryDirectory(prefix="ssnm-benchmark-") as temporary_directory:
        directory = Path(temporary_directory)

        def read_metrics() -> Metrics:
            path = directory / "metrics.json"
            # The file is empty while the subprocess rewrites it.
            text = path.read_text() if path.exists() else ""
            return json.loads(text or "{}")

        def has_timed_out() -> bool:
            metrics = read_metrics()
            is_running = "similarity_start_time" in metrics and "similarity" not in metrics
            return is_running and time.time() - metrics["similarity_start_time"] > timeout_seconds

        command = [python, BENCHMARK_DIRECTORY / "implementations.py", implementation, dataset, directory]
        usage = measure_process(command, directory / "log", has_timed_out)
        if usage.was_stopped:
            return {"similarity": timeout_seconds, "timed_out": 1}
        metrics = read_metrics() | {"process": usage.seconds, "peak_bytes": usage.peak_bytes}
        # Row counts and score sums do not depend on how a tie at the last rank is broken.
        for name, score_pattern in (("similar_items", "similarity"), ("recommendations", "^(score|rating)$")):
            if (path := directory / f"{name}.parquet").exists():
                files = path / "*.parquet" if path.is_dir() else path
                query = f"select count(*), sum(columns('{score_pattern}')) from '{files}'"
                metrics[f"{name}_rows"], metrics[f"{name}_sum"] = duckdb.sql(query).fetchall()[0][:2]
        return metrics


def find_mismatches(dataset_label: str, results: dict[str, list[Metrics]]) -> Iterator[str]:
    """Yield a message for each output metric on which the `results` for `dataset_label` differ beyond its tolerance."""
    for metric, tolerance in TOLERANCES.items():
        values = {name: run[metric] for name, runs in results.items() for run in runs if metric in run}
        if values and max(values.values()) > min(values.values()) * (1 + tolerance):
            yield f"The outputs on {dataset_label} differ in {metric}: {values}"


def format_metric(metric: str, runs: list[Metrics], reference_runs: list[Metrics] | None) -> str:
    """Return the median of `metric` over `runs`, with its ratio to the median over `reference_runs`."""
    values = [run[metric] for run in runs if metric in run]
    if not values:
        return ""
    prefix = "> " if any("timed_out" in run for run in runs) else ""
    value = median(values)
    text = f"{value / 2**20:,.0f} MB" if metric.endswith("bytes") else f"{value:.1f} s"
    has_reference = reference_runs and reference_runs is not runs and metric in reference_runs[0]
    if has_reference and metric not in METRICS_WITHOUT_RATIO:
        text += f" ({prefix}{value / median(run[metric] for run in reference_runs):.1f}x)"
    return prefix + text


def print_report(dataset_label: str, results: dict[str, list[Metrics]]) -> None:
    """Print the `results` for `dataset_label` as a Markdown table."""
    print(f"\n| {dataset_label} | runs | {' | '.join(metric.removesuffix('_bytes') for metric in REPORTED_METRICS)} |")
    print("|---" * (len(REPORTED_METRICS) + 2) + "|")
    for implementation, runs in results.items():
        reference_runs = results.get(REFERENCES[implementation])
        texts = {metric: format_metric(metric, runs, reference_runs) for metric in REPORTED_METRICS}
        # The process time is comparable only if the implementation also computes recommendations.
        if "recommendation" not in runs[0]:
            texts["process"] = ""
        print(f"| {implementation} | {len(runs)} | {' | '.join(texts.values())} |", flush=True)


def benchmark_dataset(dataset: Path, arguments: argparse.Namespace) -> dict[str, list[Metrics]]:
    """Return the metrics of each run on `dataset`, for the implementations that `arguments` select."""
    results: dict[str, list[Metrics]] = defaultdict(list)
    for _ in range(arguments.repeats):
        for implementation in arguments.only:
            runs = results[implementation]
            if runs and runs[0].get("process", math.inf) > arguments.repeat_under:
                continue
            is_library = implementation in LIBRARY_IMPLEMENTATIONS
            python = ensure_library_environment(arguments.peers_env) if is_library else Path(sys.executable)
            reference_runs = results.get("ssnm-spark") if implementation == "mllib" else None
            timeout_seconds = arguments.stop_at * reference_runs[0]["similarity"] if reference_runs else math.inf
            runs.append(run_implementation(python, implementation, dataset, timeout_seconds))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "datasets",
        nargs="*",
        default=["gowalla", "retail", "dense", "shop", "paper", "dense:0"],
        help="NAME or NAME:CUT, where a CUT of 0 disables the interaction cut (default: %(default)s)",
    )
    parser.add_argument("--only", nargs="+", choices=REFERENCES, default=list(REFERENCES))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--repeat-under", type=float, default=1e9, help="repeat only runs under this many seconds")
    parser.add_argument(
        "--stop-at", type=float, default=1e9, help="stop MLlib at this multiple of ssnm-spark's similarity time"
    )
    parser.add_argument(
        "--peers-env",
        type=Path,
        default=BENCHMARK_DIRECTORY.parent / ".venv-peers",
        help="virtual environment for the other libraries; created if it does not exist",
    )
    arguments = parser.parse_args()
    os.environ.setdefault("BENCHMARK_SPARK_SETTINGS", json.dumps(build_local_settings("12g")))
    mismatches: list[str] = []
    for dataset_label in arguments.datasets:
        name, _, interaction_cut = dataset_label.partition(":")
        dataset = ensure_cut_dataset(name, int(interaction_cut or DEFAULT_INTERACTION_CUT))
        results = benchmark_dataset(dataset, arguments)
        print_report(dataset_label, results)
        mismatches += find_mismatches(dataset_label, results)
    sys.exit("\n".join(mismatches) or None)


if __name__ == "__main__":
    main()
