"""Paired comparisons of a model with its baselines on the same test users."""

from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist

from ssnm_sql.config.commands import TrialSettings
from ssnm_sql.engines.data import Row
from ssnm_sql.evaluation.holdout import Split
from ssnm_sql.evaluation.scores import AVERAGED_METRICS, Score, is_lower_better, score_baselines
from ssnm_sql.templating.query import Query
from ssnm_sql.workspace import Workspace

BASELINE_LABELS = {
    "popular": "popular items",
    "trending": "trending items",
    "most_bought": "users' most purchased items",
    "lists": "external lists",
    "baseline": "baseline ratings",
}
USER_GROUPS = ("all", "known", "new")
# The normal approximation of a mean is unreliable with fewer users.
MIN_USERS_FOR_INTERVAL = 30


@dataclass(frozen=True)
class Comparison:
    """One metric of the model and of one baseline, for one group of test users. Field names are JSON keys."""

    # The baseline: a key of BASELINE_LABELS.
    rival: str
    metric: str
    # "all" test users, those who are "known" from training, or the "new" ones.
    group: str
    users: int
    # The model's value and the baseline's value.
    ours: float
    theirs: float
    # The paired 95% confidence interval of `ours - theirs`. None below MIN_USERS_FOR_INTERVAL.
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class ComparisonResult:
    """The comparisons of a model with all its baselines. Field names are JSON keys."""

    # "random", "time", "last" or "test".
    split: str
    # A description of the split.
    held_out: str
    # The metrics of the first baseline: popular items, or the baseline ratings.
    baseline: dict[str, float]
    # The metrics of every baseline, by name.
    rivals: dict[str, dict[str, float]]
    comparisons: list[Comparison]
    # The metric that `findings` refer to.
    judged_by: str
    # One sentence per baseline, followed by any warnings.
    findings: list[str]

    def build_table_rows(self) -> list[Row]:
        """Return display rows for the metric `judged_by`. Known and new users get separate rows if both exist."""
        comparisons = [comparison for comparison in self.comparisons if comparison.metric == self.judged_by]
        has_all_groups = {comparison.group for comparison in comparisons} == set(USER_GROUPS)
        return [
            _format_table_row(comparison)
            for group in (USER_GROUPS if has_all_groups else ("all",))
            for comparison in comparisons
            if comparison.group == group
        ]


def compare_with_baselines(
    workspace: Workspace,
    split: Split,
    settings: TrialSettings,
    model_score: Score,
    metric: str,
    external_score: Score | None = None,
) -> ComparisonResult:
    """Compare `model_score` on `split` with the baselines that apply under `settings`, and with `external_score`.

    The result's sentences refer to `metric` if it is a mean over users, and otherwise to the task's first metric.
    """
    baselines = (
        {"baseline": model_score.baseline} if model_score.baseline else score_baselines(workspace, split, settings)
    )
    if external_score:
        baselines["lists"] = external_score
    metrics = AVERAGED_METRICS[settings.holdout.task]
    primary_metric = metric if metric in metrics else metrics[0]
    comparisons = []
    with workspace.track_step("comparison"):
        for name, baseline_score in baselines.items():
            rows = workspace.fetch_rows(
                Query(
                    "paired_comparison",
                    model_outcomes=model_score.outcomes,
                    baseline_outcomes=baseline_score.outcomes,
                    test_users=split.test_users,
                    metrics=metrics,
                )
            )
            rows.sort(key=lambda row: (metrics.index(row["metric"]), USER_GROUPS.index(row["user_group"])))
            comparisons += [_build_comparison(name, row) for row in rows]
    messages = [
        _describe_comparison(comparison)
        for comparison in comparisons
        if comparison.metric == primary_metric and comparison.group == "all"
    ]
    if settings.holdout.task == "ranking" and settings.rules.backfill == "none" and split.statistics.new_test_users:
        messages.append(
            f"{split.statistics.new_test_users:,} of {split.statistics.test_users:,} test users are new. "
            "Without --backfill they get no list and score 0."
        )
    baseline_metrics = {name: score.metrics for name, score in baselines.items()}
    return ComparisonResult(
        split.name,
        split.description,
        next(iter(baseline_metrics.values())),
        baseline_metrics,
        comparisons,
        primary_metric,
        messages,
    )


def _build_comparison(baseline_name: str, row: Row) -> Comparison:
    model_value, baseline_value = row["model_mean"], row["baseline_mean"]
    margin = row["standard_error"] * NormalDist().inv_cdf(0.975)
    if row["metric"] == "rmse":
        # The means are squared errors, and sqrt(a) - sqrt(b) = (a - b) / (sqrt(a) + sqrt(b)).
        model_value, baseline_value = sqrt(model_value), sqrt(baseline_value)
        margin /= (model_value + baseline_value) or 1
    difference, user_count = model_value - baseline_value, row["user_count"]
    interval = (difference - margin, difference + margin) if user_count >= MIN_USERS_FOR_INTERVAL else None
    return Comparison(
        baseline_name, row["metric"], row["user_group"], user_count, model_value, baseline_value, interval
    )


def _describe_comparison(comparison: Comparison) -> str:
    label = BASELINE_LABELS[comparison.rival]
    values = f"{comparison.metric} {comparison.ours:.4f} vs. {comparison.theirs:.4f}"
    if comparison.rival == "lists" and not comparison.theirs:
        return "The lists of --lists have no hits. Check that they were generated from the training rows only."
    if round(comparison.ours - comparison.theirs, 12) == 0:
        return f"The model scores the same as the {label}: {values}."
    is_better = (comparison.ours < comparison.theirs) == is_lower_better(comparison.metric)
    message = f"The model is {'better' if is_better else 'WORSE'} than the {label}: {values}."
    if not comparison.interval:
        return f"{message} There are too few test users for a significance test."
    if comparison.interval[0] <= 0 <= comparison.interval[1]:
        return f"{message} The difference is not statistically significant."
    return message


def _format_table_row(comparison: Comparison) -> Row:
    interval = "{:+.4f} to {:+.4f}".format(*comparison.interval) if comparison.interval else "too few users"
    return {
        "users": f"{comparison.users:,} {comparison.group}".removesuffix(" all"),
        "model": comparison.ours,
        "compared with": BASELINE_LABELS[comparison.rival],
        "baseline": comparison.theirs,
        "difference": f"{comparison.ours - comparison.theirs:+.4f}",
        "95% interval": interval,
    }
