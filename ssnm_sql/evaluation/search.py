"""The search strategies of `tune`: a grid search, and coordinate descent from the explicit options."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import product
from math import prod
from typing import Any, NamedTuple

from ssnm_sql.config.commands import TuneSettings
from ssnm_sql.config.loading import update_settings
from ssnm_sql.config.options import format_flag
from ssnm_sql.errors import InputError, format_suggestion
from ssnm_sql.evaluation.trials import (
    TUNABLE_OPTIONS,
    TrialRunner,
    build_join_key,
    get_trial_options,
    read_parameter_defaults,
)

MAX_GRID_TRIALS = 2000


class Coordinate(NamedTuple):
    """An option or a measure parameter, and the ordered values that the search may assign to it."""

    name: str
    values: Sequence[Any]


INTERACTION_CUTS = Coordinate("interaction_cut", (10, 25, 50, 100, 200, 600, 2000, 0))
# By task. A mapping is a set of options that is tried as one trial.
# The steps with the highest gain per cost come first, because --trials may end the search early.
SEARCH_STEPS: Mapping[str, Sequence[Mapping[str, Any] | Coordinate]] = {
    "ranking": (
        {"scoring": "sum"},
        {"measure": "next_item", "scoring": "sum", "recency": 1},
        {"measure": "next_item", "scoring": "learned"},
        Coordinate("recency", (0, 0.5, 1, 1.5, 2, 3)),
        Coordinate("trend", ("none", "90d", "30d", "14d", "7d", "3d")),
        Coordinate("since", (None, "730d", "180d", "90d", "45d", "21d")),
        Coordinate("top_k", (20, 50, 100, 300, 1000)),
        Coordinate("overlap", (1, 2, 3, 4)),
        Coordinate("ridge", (2, 4, 8, 16)),
        # A support of 1 is omitted, because it would publish the histories of individual users.
        Coordinate("min_support", (5, 3, 2)),
        Coordinate("window", (2, 5, 10, None, 50)),
        Coordinate("neighbor_damping", (0, 0.1, 0.25, 0.5)),
        Coordinate("item_damping", (0.25, 0.5, 0.75, 1)),
        Coordinate("user_damping", (0, 0.25, 0.5, 0.75, 1)),
        Coordinate("shrinkage", (0, 1, 5, 20)),
        *({"measure": name} for name in ("cosine", "log_likelihood", "bm25", "jaccard", "rp3beta")),
        Coordinate("alpha", (0.5, 0.75, 1)),
        Coordinate("beta", (0, 0.25, 0.5)),
        INTERACTION_CUTS,
    ),
    "rating": (
        *({"measure": name} for name in ("adjusted_cosine", "pearson")),
        Coordinate("neighbors_used", (8, 15, 30, 60, 120)),
        Coordinate("prediction_damping", (0, 0.05, 0.2, 0.5, 1)),
        Coordinate("top_k", (100, 300, 1000)),
        Coordinate("param.shrinkage", (25, 50, 100, 200, 400)),
        INTERACTION_CUTS,
    ),
}


def apply_changes(settings: TuneSettings, changes: Mapping[str, Any]) -> TuneSettings:
    """Return `settings` with the options and measure parameters in `changes`.

    A parameter that the resulting measure does not declare is ignored.
    """
    previous = settings.similarity.measure_options
    options = {
        name: None if str(value).lower() == "none" else value
        for name, value in changes.items()
        if name in TUNABLE_OPTIONS
    }
    settings = update_settings(settings, options)
    parameters = dict(previous.param if settings.similarity.measure_options.measure == previous.measure else {})
    parameters |= {name.removeprefix("param."): value for name, value in changes.items() if name not in TUNABLE_OPTIONS}
    declared = read_parameter_defaults(settings.similarity.measure_options)
    return update_settings(settings, {"param": {name: value for name, value in parameters.items() if name in declared}})


def build_grid_trials(settings: TuneSettings) -> list[TuneSettings]:
    """Return one trial for each combination of the --grid of `settings`, or a single trial if there is no grid.

    Among trials that can share a self-join, the one that keeps the most neighbors comes first.
    """
    grid, measure_options = settings.search.grid, settings.similarity.measure_options
    if conflicts := settings.explicit_options & grid.keys():
        raise InputError(f"{format_flag(min(conflicts))} is both set and in --grid. Remove one of the two.")
    if prod(map(len, grid.values())) > MAX_GRID_TRIALS:
        raise InputError(f"--grid has more than {MAX_GRID_TRIALS:,} trials. Use fewer values.")
    fixed_parameters = {f"param.{name}": value for name, value in measure_options.param.items()}
    trials = [
        apply_changes(settings, fixed_parameters | dict(zip(grid, values, strict=True)))
        for values in product(*grid.values())
    ]
    declared = {name for trial in trials for name in read_parameter_defaults(trial.similarity.measure_options)}
    requested = [name.removeprefix("param.") for name in (*grid, *fixed_parameters) if name not in TUNABLE_OPTIONS]
    for name in requested:
        if name not in declared:
            measures = " or ".join(grid.get("measure", [measure_options.measure]))
            raise InputError(
                f"'{name}' is neither a tunable option nor a parameter of {measures}."
                f"{format_suggestion(name, [*TUNABLE_OPTIONS, *declared])} "
                f"The tunable options are: {', '.join(TUNABLE_OPTIONS)}."
            )
    if "since" in grid and any(isinstance(trial.ingest.since, datetime) for trial in trials):
        raise InputError("In --grid, since must be a duration, such as 90d. A date would also change the test set.")
    return sorted(trials, key=_build_reuse_sort_key)


def _build_reuse_sort_key(trial: TuneSettings) -> tuple[Any, ...]:
    options = trial.similarity
    return build_join_key(trial), -options.top_k, trial.scores.scoring != "learned", options.threshold is not None


def run_coordinate_descent(runner: TrialRunner, max_history_length: int) -> None:
    """Apply each search step to the best trial of `runner`, until a round brings no gain or --trials is reached.

    An interaction cut of `max_history_length` or more is equivalent to no cut.
    """
    _CoordinateDescent(runner, max_history_length).run()


class _CoordinateDescent:
    def __init__(self, runner: TrialRunner, max_history_length: int) -> None:
        self.runner = runner
        self.max_history_length = max_history_length
        settings, training = runner.initial_settings, runner.split.training
        parameters = settings.similarity.measure_options.param
        self.fixed_names = {*settings.explicit_options, *parameters, *(f"param.{name}" for name in parameters)}
        if parameters:
            self.fixed_names.add("measure")
        # A --since of at least this duration changes nothing. It is 0 if --since does not apply to the data.
        self.training_duration = timedelta(0)
        if training.has_dates and not training.read_statistics.rows_without_time:
            oldest_time = training.read_statistics.oldest_time or 0
            self.training_duration = timedelta(seconds=training.reference_time - oldest_time)
        self.visited_keys = {self._build_equivalence_key(settings)}

    def run(self) -> None:
        previous_best = None
        while previous_best is not self.runner.best_settings and self._has_trials_left():
            previous_best = self.runner.best_settings
            for step in SEARCH_STEPS[self.runner.initial_settings.holdout.task]:
                if isinstance(step, Coordinate):
                    self._search_coordinate(step)
                else:
                    self._try_changes(step)

    def _has_trials_left(self) -> bool:
        return len(self.runner.completed_trials) < self.runner.initial_settings.search.trials

    def _search_coordinate(self, coordinate: Coordinate) -> None:
        """Try the values after the current one while they improve the metric. If none does, try those before it."""
        name, values = coordinate
        initial_best = self.runner.best_settings
        current_key = self._build_equivalence_key(initial_best)
        current_indexes = [
            index
            for index, value in enumerate(values)
            if self._build_equivalence_key(self._derive_settings({name: value})) == current_key
        ]
        following = values[max(current_indexes, default=-1) + 1 :]
        preceding = values[: min(current_indexes, default=0)][::-1]
        for direction in (following, preceding):
            for value in direction:
                if not self._try_changes({name: value}):
                    break
            if self.runner.best_settings is not initial_best:
                return

    def _try_changes(self, changes: Mapping[str, Any]) -> bool:
        """Run a trial with `changes` unless an equivalent one has run. Return whether its settings are the best."""
        settings = self._derive_settings(changes)
        key = self._build_equivalence_key(settings)
        if self._has_trials_left() and key not in self.visited_keys:
            self.visited_keys.add(key)
            # Skip options that the data does not support.
            with suppress(InputError):
                self.runner.run_trial(settings)
        return self.runner.best_settings is settings

    def _derive_settings(self, changes: Mapping[str, Any]) -> TuneSettings:
        """Return the best settings with the `changes` that are not fixed, or unchanged if the result is invalid."""
        allowed_changes = {name: value for name, value in changes.items() if name not in self.fixed_names}
        try:
            return apply_changes(self.runner.best_settings, allowed_changes)
        except InputError:
            return self.runner.best_settings

    def _build_equivalence_key(self, settings: TuneSettings) -> str:
        """Return a key that is equal for settings that produce the same lists on this training set."""
        training, scoring = self.runner.split.training, settings.scores
        since, cut = settings.ingest.since, settings.similarity.interaction_cut
        effective_options = get_trial_options(settings) | {
            "recency": training.has_times and scoring.effective_recency,
            "trend": training.has_dates and scoring.effective_trend,
            "since": since if isinstance(since, timedelta) and since < self.training_duration else None,
            "interaction_cut": cut if cut < self.max_history_length else 0,
        }
        if scoring.scoring != "learned":
            effective_options |= {"ridge": 0, "overlap": 0}
        return repr(effective_options)
