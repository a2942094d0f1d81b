"""Runs the trials of `tune` on one split. Trials with compatible similarity options share a self-join."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ssnm_sql.config.commands import TuneSettings
from ssnm_sql.config.model import MeasureOptions
from ssnm_sql.config.options import Trait, get_options, get_values
from ssnm_sql.engines.data import Row
from ssnm_sql.evaluation.holdout import Split, apply_since_window, select_min_rating
from ssnm_sql.evaluation.scores import Score, fit_training_model, is_lower_better, score_model
from ssnm_sql.measure.files import find_measure_file
from ssnm_sql.model.fit import Fit, Joins
from ssnm_sql.model.neighbors import build_similar_items
from ssnm_sql.store.record import serialize_settings
from ssnm_sql.templating.query import Query
from ssnm_sql.workspace import Workspace, progress_log

TUNABLE_OPTIONS = tuple(get_options(TuneSettings, Trait.TUNABLE))


@dataclass(frozen=True)
class Trial:
    """The quality and the cost of one set of options. Field names are JSON keys."""

    # The measure, and the options that differ from the initial settings.
    label: str
    # The tunable options, in the format of a config file.
    options: dict[str, Any]
    metrics: dict[str, float]
    # The row counts of the self-join and of the model.
    pairs: int
    neighbors: int
    # The time to fit and score, including that of a self-join that was reused.
    seconds: float


@dataclass(frozen=True)
class _CachedJoins:
    """The joins of one fit, with the settings and the training set that produced them."""

    joins: Joins
    settings: TuneSettings
    split: Split
    seconds: float
    # Closing it drops the work tables.
    scope: ExitStack

    def is_reusable_for(self, settings: TuneSettings) -> bool:
        """Return whether a model under `settings` can be derived from these joins."""
        cached, requested = self.settings.similarity, settings.similarity
        has_all_neighbors = cached.top_k >= requested.top_k and cached.threshold in (None, requested.threshold)
        if settings.scores.scoring == "learned":
            # Only a join for learned scoring computes the weighted counts.
            supports_scoring = self.settings.scores.scoring == "learned"
        else:
            # Without auxiliary actions, a separate scoring join is on preferences and applies to learned scoring only.
            has_scoring_join = self.joins.scoring.join is not self.joins.similar.join
            supports_scoring = not has_scoring_join or bool(self.split.training.auxiliary_events)
        return (
            has_all_neighbors
            and supports_scoring
            and self.split.min_rating == select_min_rating(self.split.training_events, settings)
            and build_join_key(self.settings) == build_join_key(settings)
        )


def read_parameter_defaults(options: MeasureOptions) -> dict[str, float]:
    """Return the default of each parameter that the measure of `options` declares."""
    return find_measure_file(options.measure, options.measures_dir).get_defaults()


def get_trial_options(settings: TuneSettings) -> dict[str, Any]:
    """Return the tunable options and all measure parameters of `settings`, in the format of a config file."""
    serialized, measure_options = serialize_settings(settings), settings.similarity.measure_options
    options = {name: serialized[name] for name in TUNABLE_OPTIONS}
    parameters = read_parameter_defaults(measure_options) | dict(measure_options.param)
    return options | {"trend": options["trend"] or "none", "param": parameters}


def build_join_key(settings: TuneSettings) -> str:
    """Return a key of the options in `settings` that determine the self-join."""
    return repr((get_values(settings, Trait.AFFECTS_JOIN), get_trial_options(settings)["param"]))


@dataclass
class TrialRunner:
    """Runs trials on `split` and tracks the best one by `metric`."""

    workspace: Workspace
    split: Split
    metric: str
    initial_settings: TuneSettings
    # For the report: the ids of the items whose lists are compared, with their user counts if known.
    compared_items: Mapping[str, int | None] = field(default_factory=dict)
    best_settings: TuneSettings = field(init=False)
    best_score: Score = field(init=False)
    # Best first. Ties are ordered by cost.
    completed_trials: list[Trial] = field(default_factory=list)
    # The neighbors of `compared_items` in the best trial of each measure.
    neighbors_by_measure: dict[str, list[Row]] = field(default_factory=dict)
    _cache: list[_CachedJoins] = field(default_factory=list)

    def run_trial(self, settings: TuneSettings) -> None:
        """Fit and score a model under `settings`, unless a trial with the same options has completed."""
        options = get_trial_options(settings)
        if any(trial.options == options for trial in self.completed_trials):
            return
        fit = None
        cached = next((entry for entry in self._cache if entry.is_reusable_for(settings)), None)
        if cached is None:
            cached, fit = self._fit_and_cache(settings)
        start_time = time.perf_counter()
        with self.workspace.open_scope() as scratch:
            fit = fit or fit_training_model(scratch, cached.split, settings, cached.joins)
            score = score_model(self.workspace, cached.split, fit.model, settings)
            trial = Trial(
                label=self._format_label(settings),
                options=options,
                metrics=score.metrics,
                pairs=fit.statistics.pairs,
                neighbors=fit.model.size,
                seconds=round(cached.seconds + time.perf_counter() - start_time, 2),
            )
            self.completed_trials = sorted([*self.completed_trials, trial], key=self._build_sort_key)
            if self.compared_items and self._is_best_of_measure(trial):
                neighbors = cached.joins.similar.select_lists(settings.similarity)
                similar_items = build_similar_items(neighbors, cached.split.training, settings.similarity, "item")
                self.neighbors_by_measure[options["measure"]] = scratch.fetch_rows(
                    Query("neighbor_preview", similar_items=similar_items, item_ids=[*self.compared_items])
                )
        trial_count, is_best = len(self.completed_trials), trial is self.completed_trials[0]
        progress_log.info("trial %d: %s %.4f, %s", trial_count, self.metric, score.metrics[self.metric], trial.label)
        # Only the best trial's outcomes are compared with the baselines.
        if trial_count > 1:
            self.workspace.drop_table((self.best_score if is_best else score).outcomes)
        if is_best:
            self.best_settings, self.best_score = settings, score

    def _fit_and_cache(self, settings: TuneSettings) -> tuple[_CachedJoins, Fit]:
        # Only the best trial's joins are likely to be reused.
        for stale in [entry for entry in self._cache if not entry.is_reusable_for(self.best_settings)]:
            stale.scope.close()
            self._cache.remove(stale)
        scope, start_time = ExitStack(), time.perf_counter()
        workspace = scope.enter_context(self.workspace.open_scope())
        split = apply_since_window(workspace, self.split, settings)
        fit = fit_training_model(workspace, split, settings)
        cached = _CachedJoins(fit.joins, settings, split, time.perf_counter() - start_time, scope)
        self._cache.append(cached)
        return cached, fit

    def _is_best_of_measure(self, trial: Trial) -> bool:
        measure = trial.options["measure"]
        return trial is next(other for other in self.completed_trials if other.options["measure"] == measure)

    def _build_sort_key(self, trial: Trial) -> tuple[float, ...]:
        value = round(trial.metrics[self.metric], 9)
        return value if is_lower_better(self.metric) else -value, trial.pairs, trial.neighbors

    def _format_label(self, settings: TuneSettings) -> str:
        options, initial_options = get_trial_options(settings), get_trial_options(self.initial_settings)
        defaults = read_parameter_defaults(settings.similarity.measure_options)
        changes = [
            (name, options[name])
            for name in TUNABLE_OPTIONS
            if name != "measure" and options[name] != initial_options[name]
        ]
        changes += [(name, value) for name, value in options["param"].items() if value != defaults[name]]
        return " ".join([Path(options["measure"]).stem, *(f"{name}={_format_value(value)}" for name, value in changes)])


def _format_value(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return "none" if value is None else str(value).replace(".0d", "d")
