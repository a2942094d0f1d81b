"""The `tune` command: searches for the best options on a validation split of the input."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomli_w

from ssnm_sql import report
from ssnm_sql.commands.common import open_validated_workspace, require_replaceable_file
from ssnm_sql.commands.evaluate import apply_task_defaults
from ssnm_sql.config.commands import TuneSettings
from ssnm_sql.config.model import PredictionOptions, ScoringOptions
from ssnm_sql.config.options import Trait, get_options
from ssnm_sql.errors import InputError, format_suggestion
from ssnm_sql.evaluation.comparison import BASELINE_LABELS, ComparisonResult, compare_with_baselines
from ssnm_sql.evaluation.holdout import split_input
from ssnm_sql.evaluation.scores import METRICS
from ssnm_sql.evaluation.search import build_grid_trials, run_coordinate_descent
from ssnm_sql.evaluation.trials import Trial, TrialRunner
from ssnm_sql.ingest.auxiliary import read_names
from ssnm_sql.measure.compiler import load_measure
from ssnm_sql.measure.files import list_measure_files
from ssnm_sql.model.backfill import rank_popular_items
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.observations import Observations, select_observations
from ssnm_sql.store.record import serialize_settings
from ssnm_sql.templating.query import Query
from ssnm_sql.workspace import Workspace

# Identifies a file that --save may overwrite.
CONFIG_MARKER = "# Written by ssnm-sql tune."
SELECTION_BIAS_WARNING = (
    "The best trial was selected on these validation rows, so its score is optimistic. "
    "Confirm it on a separate test set."
)


@dataclass(frozen=True)
class Tuning(ComparisonResult):
    """The result of `tune`."""

    task: str
    metric: str
    # The list length. None under --task rating.
    at: int | None
    # The options that --save writes. They can be passed to the API as keyword arguments.
    best: dict[str, Any]
    # Best first.
    trials: list[Trial]
    # The paths of --save and --report.
    saved: str | None
    report: str | None


def tune(settings: TuneSettings) -> Tuning:
    """Run the search of `settings`, compare the best trial with the baselines, and write --save and --report."""
    settings = apply_task_defaults(settings)
    task, search = settings.holdout.task, settings.search
    metric = search.metric or METRICS[task][0]
    if metric not in METRICS[task]:
        raise InputError(
            f"--task {task} has no metric '{metric}'.{format_suggestion(metric, METRICS[task])} "
            f"Its metrics are: {', '.join(METRICS[task])}."
        )
    require_replaceable_file(search.save, CONFIG_MARKER)
    require_replaceable_file(search.report, report.REPORT_MARKER)
    initial_trials = build_grid_trials(settings)
    # Only for history lengths. Residuals have the same rows as values, but would require a fit of the baselines.
    measure = replace(load_measure(initial_trials[0].similarity.measure_options), uses_residuals=False)
    with open_validated_workspace(settings) as workspace:
        split = split_input(workspace, settings)
        training = split.training
        runner = TrialRunner(workspace, split, metric, settings, _select_compared_items(workspace, training, settings))
        for trial_settings in initial_trials:
            runner.run_trial(trial_settings)
        observations = select_observations(workspace, training.baskets or training, measure, settings.similarity)
        if not search.grid:
            run_coordinate_descent(runner, max(observations.lengths.users_by_length, default=0))
        comparison = compare_with_baselines(workspace, split, settings, runner.best_score, metric)
        comparison.findings.append(SELECTION_BIAS_WARNING)
        if search.report:
            _write_report(search.report, runner, comparison, observations)
    best_config = _build_config(runner.completed_trials[0], settings)
    if search.save:
        summary = f"Validation {metric}: {runner.best_score.metrics[metric]:.4f}, split by {split.description}"
        search.save.write_text(f"{CONFIG_MARKER} {summary}\n{tomli_w.dumps(best_config)}", encoding="utf-8")
    return Tuning(
        **vars(comparison),
        task=task,
        metric=metric,
        at=settings.holdout.at if task == "ranking" else None,
        best=best_config,
        trials=runner.completed_trials,
        saved=str(search.save) if search.save else None,
        report=str(search.report) if search.report else None,
    )


def _select_compared_items(
    workspace: Workspace, training: Interactions, settings: TuneSettings
) -> dict[str, int | None]:
    """Return the ids whose lists the report shows, with their user counts unless --compare-items names them."""
    if not settings.search.report:
        return {}
    if settings.search.compare_items or settings.similarity.based_on != "items":
        return dict.fromkeys(settings.search.compare_items)
    popularity = training.build_popularity()
    ranks = rank_popular_items(workspace, popularity, None)
    rows = workspace.fetch_rows(
        Query("representative_items", popularity_ranks=ranks, popularity=popularity, items=training.items)
    )
    return {row["item_id"]: row["popularity"] for row in rows}


def _build_config(trial: Trial, settings: TuneSettings) -> dict[str, Any]:
    """Return the options of `trial` and the explicit `Trait.SAVED` options of `settings`, as TOML values."""
    serialized = serialize_settings(settings)
    unused_options = get_options(ScoringOptions if settings.holdout.task == "rating" else PredictionOptions)
    config = {
        name: serialized[name] for name in get_options(TuneSettings, Trait.SAVED) if name in settings.explicit_options
    }
    config |= {name: value for name, value in trial.options.items() if name not in unused_options}
    if config.get("min_rating", "auto") is None:
        config["min_rating"] = "none"
    if config.get("max_per"):
        config["max_per"] = "{}={}".format(*config["max_per"])
    # Paths are made absolute, so that the config file works from any directory.
    measure_names = list_measure_files(settings.similarity.measure_options.measures_dir)
    for name in ("measure", "measures_dir"):
        if config.get(name) and Path(config[name]).exists() and config[name] not in measure_names:
            config[name] = str(Path(config[name]).resolve())
    return {name: value for name, value in config.items() if value is not None}


def _write_report(path: Path, runner: TrialRunner, comparison: ComparisonResult, observations: Observations) -> None:
    workspace, settings, trials = runner.workspace, runner.initial_settings, runner.completed_trials
    measures = [trial.options["measure"] for trial in trials]
    neighbors = {Path(measure).stem: runner.neighbors_by_measure.get(measure, []) for measure in measures}
    item_ids = {*runner.compared_items, *(row["neighbor_id"] for rows in neighbors.values() for row in rows)}
    popularity = Query(
        "popularity_by_cut",
        observations=observations.rows,
        history_sizes=observations.history_sizes,
        cuts=sorted({trial.options["interaction_cut"] for trial in trials} - {0}),
    )
    report.write_tuning_report(
        path,
        label=runner.split.training.label,
        role=settings.similarity.roles[0],
        users_by_length=observations.lengths.users_by_length,
        popularity=workspace.fetch_rows(popularity),
        metric=runner.metric,
        list_length=settings.holdout.at if settings.holdout.task == "ranking" else None,
        trials=[vars(trial) for trial in trials],
        baselines={BASELINE_LABELS[name]: metrics[runner.metric] for name, metrics in comparison.rivals.items()},
        split_description=comparison.held_out,
        messages=comparison.findings,
        comparison_metric=comparison.judged_by,
        comparison_rows=comparison.build_table_rows(),
        compared_items=runner.compared_items,
        neighbors_by_measure=neighbors,
        item_names=read_names(
            workspace, settings.search.names, settings.ingest.encoding, sorted(item_ids), settings.rules.items_id_col
        ),
    )
