"""Computes the test metrics of a model, of the baselines and of external lists."""

from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp

from ssnm_sql.config.commands import TrialSettings
from ssnm_sql.errors import InputError
from ssnm_sql.evaluation.holdout import Split, is_repurchase_task
from ssnm_sql.ingest.auxiliary import read_ids
from ssnm_sql.ingest.opening import describe_source
from ssnm_sql.model import ratings
from ssnm_sql.model.fit import Fit, Joins, fit_model, materialize_model
from ssnm_sql.model.recommend import recommend_items, recommend_popular_items
from ssnm_sql.model.rules import Rules
from ssnm_sql.model.weights import Model
from ssnm_sql.run_statistics import Statistics
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace

# By task: the metrics that are means over users, and therefore allow a paired comparison.
AVERAGED_METRICS = {"ranking": ("recall", "precision", "ndcg", "map", "hit_rate"), "rating": ("rmse", "mae")}
# By task: all metrics. The first is the default.
METRICS = {"ranking": (*AVERAGED_METRICS["ranking"], "coverage"), "rating": AVERAGED_METRICS["rating"]}
UNLIMITED_LIST_LENGTH = 2**31 - 1


@dataclass(frozen=True, kw_only=True)
class ScoreStatistics(Statistics):
    """How much of the test set a system covers. Each task sets one field."""

    users_covered: int | None = None
    predictions_from_neighbors: int | None = None


@dataclass(frozen=True)
class Score:
    """The test results of one system."""

    metrics: dict[str, float]
    statistics: ScoreStatistics
    # The metrics of each test user.
    outcomes: exp.Table
    # Under --task rating: the score of the baseline ratings alone.
    baseline: "Score | None" = None


def is_lower_better(metric: str) -> bool:
    """Return whether `metric` is an error, which is minimized."""
    return metric in METRICS["rating"]


def fit_training_model(workspace: Workspace, split: Split, settings: TrialSettings, joins: Joins | None = None) -> Fit:
    """Fit a model on the training set of `split` under `settings`, and reuse `joins` if they are passed."""
    if settings.holdout.task == "rating":
        return fit_model(workspace, split.training, settings.similarity, with_baselines=True, joins=joins)
    fit = fit_model(workspace, split.training, settings.similarity, settings.scores, split.rules, joins=joins)
    return replace(fit, model=materialize_model(workspace, fit.model))


def score_model(workspace: Workspace, split: Split, model: Model, settings: TrialSettings) -> Score:
    """Score the lists or the predictions of `model`, depending on the task of `settings`, on `split`."""
    if settings.holdout.task == "rating":
        return _score_predictions(workspace, split, model, settings)
    with workspace.track_step("recommendations"), workspace.open_scope() as scratch:
        execution = settings.similarity.execution
        lists = recommend_items(scratch, model, split.training, split.rules, settings.scores, execution)
        return _score_lists(workspace, split, lists.rows)


def score_baselines(workspace: Workspace, split: Split, settings: TrialSettings) -> dict[str, Score]:
    """Score the lists that require no model on `split`, by baseline name. They follow the rules of `settings`."""
    training = split.training
    rules = split.rules.replace_options(only_seen=False, allow_seen=is_repurchase_task(settings))
    names = ("popular", "trending") if training.has_dates else ("popular",)
    with workspace.track_step("popularity"), workspace.open_scope() as scratch:
        lists: dict[str, Rows] = {name: recommend_popular_items(scratch, training, rules, name) for name in names}
        if training.purchase_counts:
            lists["most_bought"] = _build_most_purchased_lists(split, rules, settings.holdout.at)
        return {name: _score_lists(workspace, split, rows) for name, rows in lists.items()}


def score_external_lists(workspace: Workspace, split: Split, source: Any, settings: TrialSettings) -> Score:
    """Score another system's lists in `source` on `split`. The rules of `settings` are not applied to them."""
    training = split.training
    with workspace.track_step("given lists"):
        rows = read_ids(workspace, source, ("user", "item", "rank"), settings.ingest, training.columns, training.keys)
        lists = Query(
            "external_lists",
            list_rows=rows,
            users=training.users,
            items=training.items,
            test_users=split.test_users,
            list_length=settings.holdout.at,
        )
        score = _score_lists(workspace, split, lists)
    if not score.statistics.users_covered:
        raise InputError(f"--lists {describe_source(source)} has no list for any test user. Check its user ids.")
    return score


def _build_most_purchased_lists(split: Split, rules: Rules, list_length: int) -> Rows:
    lists = Query(
        "most_purchased_items",
        purchase_counts=split.training.purchase_counts,
        test_users=split.test_users,
        eligible_items=rules.eligible_items,
        blocked_pairs=rules.build_blocked_pairs(split.training),
        # --max-per removes rows, so the lists are truncated after it.
        list_length=UNLIMITED_LIST_LENGTH if rules.cap else list_length,
    )
    if not rules.cap:
        return lists
    return rules.cap.apply_to_lists(lists, ("user_key", "item_key", "purchase_count"), list_length)


def _score_lists(workspace: Workspace, split: Split, lists: Rows) -> Score:
    outcomes = workspace.materialize(
        Query(
            "ranking_outcomes",
            lists=lists,
            test_pairs=split.test_pairs,
            test_users=split.test_users,
            list_length=split.rules.options.top_n,
        )
    )
    row = workspace.fetch_row(
        Query(
            "ranking_metrics",
            ranking_outcomes=outcomes,
            lists=lists,
            metrics=AVERAGED_METRICS["ranking"],
            item_count=split.training.estimate_key_count("item"),
        )
    )
    return Score({name: row[name] for name in METRICS["ranking"]}, ScoreStatistics.from_counts(row), outcomes)


def _score_predictions(workspace: Workspace, split: Split, model: Model, settings: TrialSettings) -> Score:
    assert model.baselines
    training = split.training
    test_ratings = Query("test_ratings", test_pairs=split.test_pairs, users=training.users, items=training.items)
    query = ratings.predict_ratings(
        training, model.neighbors, model.baselines, test_ratings, settings.similarity, settings.prediction
    )

    def score_column(predictions: Rows, column: str) -> Score:
        outcomes = workspace.materialize(
            Query("rating_outcomes", predictions=predictions, test_ratings=test_ratings, column=column)
        )
        row = workspace.fetch_row(Query("rating_metrics", rating_outcomes=outcomes))
        return Score({name: row[name] for name in METRICS["rating"]}, ScoreStatistics.from_counts(row), outcomes)

    with workspace.track_step("predictions"), workspace.open_scope() as scratch:
        predictions = scratch.materialize(query)
        return replace(score_column(predictions, "prediction"), baseline=score_column(predictions, "baseline"))
