"""The fit stage: from interactions to a model."""

from dataclasses import dataclass, replace

from ssnm_sql.config.model import DEFAULT_TREND_HALF_LIFE, ScoringOptions, SimilarityOptions
from ssnm_sql.measure.compiler import Measure, load_measure
from ssnm_sql.model import actions
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.neighbors import Neighbors, count_neighbors, fit_neighbors
from ssnm_sql.model.observations import select_cut_observations
from ssnm_sql.model.ratings import Baselines, fit_baselines
from ssnm_sql.model.rules import Rules
from ssnm_sql.model.validation import validate_fit_input
from ssnm_sql.model.weights import Model, learn_weights
from ssnm_sql.run_statistics import SimilarityStatistics
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace


@dataclass(frozen=True)
class Joins:
    """The expensive part of a fit, from which models with other scoring options can be derived."""

    # Between the items of the target action, within baskets if there are any. These are published.
    similar: Neighbors
    # The neighbors that scoring uses. They differ from `similar` under actions, and if low ratings were compared.
    scoring: Neighbors
    baselines: Baselines | None
    action_rates: Rows | None


@dataclass(frozen=True)
class Fit:
    """A fitted model. Its learned weights and repurchase rates are queries that have not been executed."""

    model: Model
    joins: Joins
    statistics: SimilarityStatistics


def fit_model(
    workspace: Workspace,
    data: Interactions,
    options: SimilarityOptions,
    scoring: ScoringOptions | None = None,
    rules: Rules | None = None,
    *,
    with_baselines: bool = False,
    joins: Joins | None = None,
) -> Fit:
    """Fit a model on `data` under `options`, for recommendations under `scoring` and `rules`.

    `with_baselines` fits the rating baselines even if nothing else requires them. `joins` are reused instead of
    computed. They must agree in every `Trait.AFFECTS_JOIN` option and have at least --top-k neighbors.
    """
    measure = load_measure(options.measure_options)
    validate_fit_input(data, options, measure, scoring, rules)
    learns_weights = scoring is not None and scoring.scoring == "learned"
    baselines = joins.baselines if joins else None
    if not baselines and (with_baselines or measure.uses_residuals or (scoring and scoring.scoring == "baseline")):
        baselines = fit_baselines(workspace, data.include_low_ratings(), options.baseline_rounds)
    if joins is None:
        joins = _run_joins(workspace, data, measure, options, rules, baselines, learns_weights=learns_weights)
    with workspace.track_step("similarities"):
        statistics = count_neighbors(workspace, joins.similar, options)

    uses_candidate_neighbors = scoring is not None and scoring.uses_candidates_neighbors
    neighbors = joins.scoring.select_scoring_lists(options, uses_candidate_neighbors=uses_candidate_neighbors)
    if joins.action_rates:
        neighbors = Query("non_self_neighbors", neighbors=neighbors)
    model = Model(
        neighbors=neighbors,
        size=data.estimate_key_count("item") * options.top_k if joins.action_rates else statistics.neighbors,
        item_list_count=None if joins.action_rates else statistics.items_with_neighbors,
        popularity=data.build_popularity((scoring and scoring.effective_trend) or DEFAULT_TREND_HALF_LIFE),
        baselines=baselines,
        user_based=options.based_on == "users",
        has_trend=data.has_dates,
        action_rates=joins.action_rates,
        repurchase_rates=Query("repurchase_rates", purchase_counts=data.purchase_counts)
        if data.purchase_counts
        else None,
    )
    if learns_weights:
        with workspace.track_step("weights"):
            model = replace(model, learned_weights=learn_weights(workspace, joins.scoring.join, neighbors, options))
    return Fit(model, joins, statistics)


def materialize_model(workspace: Workspace, model: Model) -> Model:
    """Return `model` with its unexecuted weights and rates in work tables, for a command that does not store them."""
    if not (model.learned_weights or model.repurchase_rates):
        return model
    with workspace.track_step("weights"):
        return replace(
            model,
            learned_weights=model.learned_weights and workspace.materialize(model.learned_weights),
            repurchase_rates=model.repurchase_rates and workspace.materialize(model.repurchase_rates),
        )


def _run_joins(
    workspace: Workspace,
    data: Interactions,
    measure: Measure,
    options: SimilarityOptions,
    rules: Rules | None,
    baselines: Baselines | None,
    *,
    learns_weights: bool,
) -> Joins:
    def run_join(left: Interactions, right: Interactions, *, is_published: bool, is_scored: bool) -> Neighbors:
        with workspace.track_step("cut"):
            side_i = select_cut_observations(workspace, left, measure, options, baselines)
            side_j = side_i if right is left else select_cut_observations(workspace, right, measure, options, baselines)
        with workspace.track_step("similarities"):
            return fit_neighbors(
                workspace,
                side_i,
                side_j,
                options,
                rules,
                is_published=is_published,
                is_scored=is_scored,
                learns_weights=learns_weights and is_scored,
            )

    preferences = data.baskets or data
    # A measure on values compares every rating, but weights must be learned from preferences only.
    compared = preferences.include_low_ratings() if measure.uses_values else preferences
    has_scoring_join = data.auxiliary_events is not None or (learns_weights and compared is not preferences)
    similar = run_join(compared, compared, is_published=True, is_scored=not has_scoring_join)
    if not has_scoring_join:
        return Joins(similar, similar, baselines, None)
    if data.auxiliary_events is None:
        return Joins(similar, run_join(preferences, preferences, is_published=False, is_scored=True), baselines, None)
    with workspace.track_step("actions"):
        action_rates = actions.fit_action_rates(workspace, data)
        combined = actions.as_binary(data, workspace.materialize(actions.combine_actions(data, action_rates)))
    return Joins(similar, run_join(combined, data, is_published=False, is_scored=True), baselines, action_rates)
