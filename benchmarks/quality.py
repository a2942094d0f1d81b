"""Compares the accuracy and the CPU time of ssnm-sql with those of baseline methods, on public datasets.

This script scores every list itself, and reads ssnm-sql's lists from the files that `run` writes. It fails if
`evaluate` reports different metrics.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from quality_baselines import BASELINES, RankingTask, recommend_trending
from quality_datasets import CASES, PAIR_COLUMNS, BenchmarkCase
from threadpoolctl import threadpool_limits

METHODS = ("defaults", "variants", "tuned", *BASELINES)
Metrics = dict[str, float]


def get_cpu_seconds() -> float:
    """Return the CPU time of this process and of its children that have exited."""
    return sum(os.times()[:4])


def run_cli(*arguments: object) -> dict[str, Any]:
    """Run ssnm-sql with `arguments` and return its JSON output. Exit if it fails."""
    command = [sys.executable, "-m", "ssnm_sql", *map(str, arguments), "--json"]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{process.stderr[-3000:]}")
    return json.loads(process.stdout)


def group_items_by_user(rows: pd.DataFrame) -> dict[Any, list[Any]]:
    """Return each user's item ids, in the order of `rows`."""
    lists: dict[Any, list[Any]] = {}
    for user, item in zip(rows.user_id.tolist(), rows.item_id.tolist(), strict=True):
        lists.setdefault(user, []).append(item)
    return lists


@dataclass
class Benchmark:
    """One case, with its split in memory and in Parquet files."""

    name: str
    case: BenchmarkCase
    task: RankingTask
    relevant_items: Mapping[Any, set[Any]]
    directory: Path

    @classmethod
    def prepare_case(cls, name: str, directory: Path) -> "Benchmark":
        """Load the case `name` and write its files into `directory`."""
        case = CASES[name]
        training, test = case.load_split()
        exclusions = case.select_exclusions(training)[PAIR_COLUMNS].drop_duplicates()
        test = test[PAIR_COLUMNS].drop_duplicates().merge(exclusions, how="left_anti")
        users = test[["user_id"]].drop_duplicates()
        for stem, rows in {"training": training, "test": test, "users": users, "exclusions": exclusions}.items():
            rows.to_parquet(directory / f"{stem}.parquet", index=False)
        relevant_items = {user: set(items) for user, items in group_items_by_user(test).items()}
        excluded_items = group_items_by_user(exclusions)
        task = RankingTask(training, {user: set(excluded_items.get(user, ())) for user in relevant_items}, case.top_n)
        return cls(name, case, task, relevant_items, directory)

    def score_lists(self, method: str, lists: Mapping[Any, list[Any]], cpu_seconds: float) -> Metrics:
        """Return the mean metrics of `lists` over all test users, and print them with `method` and `cpu_seconds`."""
        top_n = self.case.top_n
        hits = np.zeros((len(self.relevant_items), top_n))
        for user_index, (user, relevant_items) in enumerate(self.relevant_items.items()):
            items = lists.get(user, [])
            assert len(set(items)) == len(items) and self.task.excluded_items[user].isdisjoint(items), user
            hits[user_index, : len(items)] = [item in relevant_items for item in items]
        relevant_counts = np.array([len(items) for items in self.relevant_items.values()])
        discounts = 1 / np.log2(np.arange(top_n) + 2)
        recalls = hits.sum(axis=1) / relevant_counts
        ndcg = np.mean(hits @ discounts / discounts.cumsum()[np.minimum(relevant_counts, top_n) - 1])
        margin = 1.96 * recalls.std(ddof=1) / np.sqrt(len(recalls))
        columns = f"{recalls.mean():.4f} ± {margin:.4f} | {ndcg:.4f} | {cpu_seconds:.1f}"
        print(f"| {self.name} @{top_n} | {method} | {columns} |", flush=True)
        return {"recall": recalls.mean(), "ndcg": ndcg}

    def score_baseline(self, name: str) -> Metrics | None:
        """Return the metrics of the baseline `name`, or None if it does not apply to this case."""
        initial_seconds = get_cpu_seconds()
        if (lists := BASELINES[name](self.task)) is None:
            return None
        # If ssnm-sql backfills incomplete lists, so does every baseline.
        backfill = recommend_trending(self.task) if "--backfill" in self.case.flags else None
        lists = self.task.select_top_items(lists, backfill or {})
        return self.score_lists(name, lists, get_cpu_seconds() - initial_seconds)

    def score_run(
        self, method: str, flags: tuple[object, ...], baseline_metrics: Mapping[str, Metrics | None] | None = None
    ) -> Iterator[str]:
        """Score a run with `flags` as `method`. With `baseline_metrics`, yield mismatches with `evaluate`."""
        arguments = (self.directory / "training.parquet", *flags, "--users", self.directory / "users.parquet")
        if self.name.endswith("untouched"):
            arguments += ("--exclude", self.directory / "exclusions.parquet")
        with TemporaryDirectory(dir=self.directory) as output_directory:
            initial_seconds = get_cpu_seconds()
            record = run_cli("run", *arguments, "--top-n", self.case.top_n, "--output", output_directory)
            cpu_seconds = get_cpu_seconds() - initial_seconds
            lists_path = record["outputs"]["recommendations"]
            lists = group_items_by_user(pd.read_parquet(lists_path).sort_values("rank"))
            run_metrics = self.score_lists(method, lists, cpu_seconds)
            if baseline_metrics is None:
                return
            test_flags = ("--test", self.directory / "test.parquet", "--at", self.case.top_n, "--lists", lists_path)
            evaluation = run_cli("evaluate", *arguments, *test_flags)
        expected_metrics = {**baseline_metrics, "ssnm-sql": run_metrics, "lists": run_metrics}
        for label, actual in {"ssnm-sql": evaluation, **evaluation["rivals"]}.items():
            for metric, expected in (expected_metrics.get(label) or {}).items():
                if abs(actual[metric] - expected) > 1e-6:
                    yield f"{self.name}, {label}: `evaluate` reports {metric} {actual[metric]}; expected {expected}."

    def tune_options(self, trial_count: int) -> tuple[object, ...]:
        """Run `trial_count` trials on the training rows only, and return the flags of the best configuration."""
        config_path, initial_seconds = self.directory / "best.toml", get_cpu_seconds()
        flags = (*self.case.flags, *self.case.validation_flags, "--at", self.case.top_n, "--trials", trial_count)
        tuning = run_cli("tune", self.directory / "training.parquet", *flags, "--save", config_path)
        cost = f"{len(tuning['trials'])} trials in {get_cpu_seconds() - initial_seconds:.0f} CPU-seconds"
        print(f"{self.name}: {cost} chose {tuning['best']}", file=sys.stderr)
        return ("--config", config_path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=list(CASES), help="any of %(default)s")
    parser.add_argument("--only", nargs="+", choices=METHODS, default=[name for name in METHODS if name != "tuned"])
    parser.add_argument("--trials", type=int, default=40, help="number of trials for `--only tuned`")
    arguments = parser.parse_args()
    mismatches: list[str] = []
    print("| Dataset | Method | Recall, with its 95% interval | nDCG | CPU-seconds |\n|---|---|---|---|---|")
    for name in arguments.datasets:
        # Idle BLAS threads spin, which would count as CPU time.
        with TemporaryDirectory(prefix="ssnm-quality-") as directory, threadpool_limits(1):
            benchmark = Benchmark.prepare_case(name, Path(directory))
            baseline_metrics = {
                baseline: benchmark.score_baseline(baseline) for baseline in BASELINES if baseline in arguments.only
            }
            if "defaults" in arguments.only:
                mismatches += benchmark.score_run("ssnm-sql", benchmark.case.flags, baseline_metrics)
            if "variants" in arguments.only:
                for variant, flags in benchmark.case.variants.items():
                    mismatches += benchmark.score_run(f"ssnm-sql, {variant}", flags)
            if "tuned" in arguments.only:
                mismatches += benchmark.score_run("ssnm-sql, tuned", benchmark.tune_options(arguments.trials))
    sys.exit("\n".join(mismatches) or None)


if __name__ == "__main__":
    main()
