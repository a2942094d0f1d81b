"""The `evaluate` command: measures the quality of one set of options on held-out data."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from ssnm_sql.commands.common import open_validated_workspace
from ssnm_sql.config.commands import RATING_DEFAULTS, EvaluateSettings, TrialSettings
from ssnm_sql.config.loading import apply_defaults
from ssnm_sql.errors import InputError
from ssnm_sql.evaluation.comparison import ComparisonResult, compare_with_baselines
from ssnm_sql.evaluation.holdout import apply_since_window, split_input
from ssnm_sql.evaluation.scores import METRICS, fit_training_model, score_external_lists, score_model
from ssnm_sql.measure.compiler import load_measure
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.validation import require_neighbors
from ssnm_sql.store.record import serialize_settings

# The training set's counts that have the same JSON key as in a run, without the `training_` prefix.
UNPREFIXED_COUNTS = ("min_rating", "low_ratings", "negative_actions", "notes")
SettingsT = TypeVar("SettingsT", bound=TrialSettings)


@dataclass(frozen=True)
class Evaluation(ComparisonResult):
    """The result of `evaluate`."""

    task: str
    measure: str
    # The list length. None under --task rating.
    at: int | None
    counts: dict[str, Any]
    step_seconds: dict[str, float]
    settings: dict[str, Any]
    # In JSON, each metric is a top-level key.
    metrics: dict[str, float] = field(metadata={"flatten": True})


def apply_task_defaults(settings: SettingsT) -> SettingsT:
    """Return `settings` with the defaults of rating prediction if the task is "rating"."""
    return apply_defaults(settings, RATING_DEFAULTS) if settings.holdout.task == "rating" else settings


def evaluate(settings: EvaluateSettings) -> Evaluation:
    """Split the input of `settings`, fit on the training set, and compare the model with baselines on the test set."""
    task = settings.holdout.task
    if settings.test is not None and settings.holdout.split:
        raise InputError("Set either --test or --split, not both.")
    if settings.lists is not None and task == "rating":
        raise InputError("--lists is for --task ranking only. Remove --lists or --task rating.")
    settings = apply_task_defaults(settings)
    measure = load_measure(settings.similarity.measure_options)
    with open_validated_workspace(settings) as workspace:
        full_split = split_input(workspace, settings, settings.test)
        external_score = None
        if settings.lists is not None:
            external_score = score_external_lists(workspace, full_split, settings.lists, settings)
        split = apply_since_window(workspace, full_split, settings)
        fit = fit_training_model(workspace, split, settings)
        require_neighbors(fit.joins.similar, fit.statistics)
        score = score_model(workspace, split, fit.model, settings)
        comparison = compare_with_baselines(workspace, full_split, settings, score, METRICS[task][0], external_score)
    return Evaluation(
        task=task,
        measure=measure.file.name,
        at=settings.holdout.at if task == "ranking" else None,
        metrics=score.metrics,
        counts=_build_training_counts(split.training)
        | split.statistics.to_counts()
        | fit.statistics.to_counts()
        | score.statistics.to_counts(),
        step_seconds=workspace.step_seconds,
        settings=serialize_settings(settings) | {"param": dict(measure.parameters)},
        **vars(comparison),
    )


def _build_training_counts(training: Interactions) -> dict[str, Any]:
    statistics = training.statistics
    all_counts = training.read_statistics.to_counts() | statistics.to_counts()
    return {
        "training_interactions": statistics.interactions,
        "training_users": statistics.users,
        "training_items": statistics.items,
        **{key: value for key, value in all_counts.items() if key in UNPREFIXED_COUNTS},
    }
