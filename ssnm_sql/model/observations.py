"""Selects the interactions that a measure can use, and applies the interaction cut."""

from dataclasses import dataclass, replace

from ssnm_sql.config.model import SimilarityOptions
from ssnm_sql.config.options import MAX_COUNT
from ssnm_sql.errors import InputError
from ssnm_sql.measure.compiler import Measure
from ssnm_sql.model.history_lengths import CutEffect, HistoryLengths
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.ratings import Baselines
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace

# The default --window for a measure that uses `gap`.
DEFAULT_GAP_WINDOW = 20


@dataclass(frozen=True)
class Observations:
    """One side of the self-join: its rows before and after the cut."""

    data: Interactions
    measure: Measure
    rows: Rows
    history_sizes: Rows
    lengths: HistoryLengths
    cut: Rows
    effect: CutEffect


def resolve_window(measure: Measure, options: SimilarityOptions) -> int:
    """Return the effective --window for `measure` under `options`, or 0 if there is no limit."""
    return DEFAULT_GAP_WINDOW if options.window is None and measure.uses_gap else options.window or 0


def select_observations(
    workspace: Workspace, data: Interactions, measure: Measure, options: SimilarityOptions
) -> Observations:
    """Return the rows of `data` that `measure` can use, in the roles of `options`, without a cut."""
    grouping_role, compared_role = options.roles
    rows = Query(
        "observations",
        interactions=data.rows,
        baskets=data.basket_customers,
        measure=measure,
        grouping_role=grouping_role,
        compared_role=compared_role,
    )
    history_sizes = Query("history_sizes", observations=rows)
    histogram = workspace.fetch_rows(Query("history_lengths", history_sizes=history_sizes))
    lengths = HistoryLengths({row["history_length"]: row["user_count"] for row in histogram})
    return Observations(data, measure, rows, history_sizes, lengths, rows, lengths.compute_cut_effect(0))


def select_cut_observations(
    workspace: Workspace,
    data: Interactions,
    measure: Measure,
    options: SimilarityOptions,
    baselines: Baselines | None = None,
) -> Observations:
    """Return the observations of `data` with the cut of `options` applied. `baselines` provide any residuals."""
    if baselines and measure.uses_residuals:
        data = replace(data, rows=baselines.build_residuals(data))
    observations = select_observations(workspace, data, measure, options)
    lengths = observations.lengths.filter_min_length(options.min_user_interactions)
    effect = lengths.compute_cut_effect(options.interaction_cut)
    if effect.pairs > options.max_pairs and not resolve_window(measure, options):
        max_cut = lengths.find_max_cut(options.max_pairs)
        advice = f"Set --interaction-cut {max_cut}, or raise" if max_cut > 1 else "No cut is small enough, so raise"
        raise InputError(
            f"The self-join would have {effect.pairs:,} pairs, which exceeds the limit of {options.max_pairs:,.0f}. "
            f"{advice} --max-pairs."
        )
    if 0 < effect.rows == observations.effect.rows:
        return observations
    grouping_role, compared_role = options.roles
    history_sizes = workspace.materialize(observations.history_sizes)
    cut = Query(
        "cut",
        observations=observations.rows,
        history_sizes=history_sizes,
        users=data.keys[grouping_role],
        items=data.keys[compared_role],
        user_column=data.columns[grouping_role],
        item_column=data.columns[compared_role],
        interaction_cut=options.interaction_cut or MAX_COUNT,
        min_user_interactions=options.min_user_interactions,
        seed=options.seed,
    )
    return replace(observations, history_sizes=history_sizes, cut=workspace.materialize(cut), effect=effect)
