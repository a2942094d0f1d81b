"""Builds the user profiles, and scores and ranks each user's candidates (sql/3_scoring/)."""

from ssnm_sql.config.model import PlanOptions, ScoringOptions
from ssnm_sql.model import actions
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.rules import Rules
from ssnm_sql.model.weights import Model
from ssnm_sql.planner.candidate_join import CandidateJoin, CandidateSide, rank_candidates
from ssnm_sql.planner.join import RankedTable
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import union_all
from ssnm_sql.workspace import Workspace

# The columns of ranked_candidates.sql, other than the rank.
SCORE_COLUMNS = ("user_key", "item_key", "score", "because_key")


def build_user_profiles(data: Interactions, model: Model, scoring: ScoringOptions, rules: Rules) -> Query:
    """Return the weighted history items of each user of `data`, as `model`, `scoring` and `rules` require them."""
    action_rates = model.action_rates if data.auxiliary_events else None
    if action_rates:
        history = actions.combine_actions(data, action_rates)
    else:
        history = Query("history", interactions=_select_history_rows(data, model, scoring), scoring=scoring.scoring)
    if action_rates or not 0 < data.max_history_size <= scoring.max_history:
        history = Query("recent_history", history=history, max_history=scoring.max_history)
    profiles = Query(
        "user_profiles",
        history=history,
        interactions=data.rows,
        recency=scoring.effective_recency if data.has_times else 0,
        half_life_seconds=scoring.half_life and scoring.half_life.total_seconds(),
        reference_time=data.reference_time,
    )
    if action_rates:
        weighted_events = actions.build_weighted_events(data, action_rates)
        profiles = Query("profiles_with_self_keys", user_profiles=profiles, weighted_events=weighted_events)
    if rules.options.uses_repurchases(scoring):
        profiles = Query("profiles_with_global_key", user_profiles=profiles)
    return profiles


def _select_history_rows(data: Interactions, model: Model, scoring: ScoringOptions) -> Rows:
    if scoring.scoring == "baseline":
        assert model.baselines
        return model.baselines.build_residuals(data.include_low_ratings())
    return data.include_low_ratings().rows if scoring.predicts_ratings else data.rows


def rank_neighbor_candidates(
    workspace: Workspace,
    data: Interactions,
    model: Model,
    profiles: Rows,
    weights: Rows,
    rules: Rules,
    scoring: ScoringOptions,
    plan: PlanOptions,
) -> RankedTable:
    """Join `profiles` with `weights`, score the candidates under `scoring`, and retain the top N that `rules` allow."""
    baselines = model.baselines if scoring.scoring == "baseline" else None
    item_biases = baselines.item_biases if baselines else None
    has_decay = scoring.predicts_ratings and bool(scoring.half_life or scoring.recency)
    history_row_count = (data.statistics.interactions or 1) + 2 * (data.statistics.auxiliary_rows or 0)
    left = CandidateSide(profiles, ["history_weight", *(["decay"] if has_decay else [])], history_row_count)
    right = CandidateSide(weights, ["weight"], model.size)
    if model.user_based:
        left, right = _swap_sides(left, right, model.get_trend(scoring))
    if baselines:
        rows = Query("profiles_with_baselines", user_profiles=left.rows, user_baselines=baselines.user_baselines)
        left = CandidateSide(rows, [*left.payload_columns, "user_baseline"], left.row_count)
    candidates = Query("candidates", user_profiles=left.rows, weights=right.rows)
    if scoring.predicts_ratings:
        scores = Query("rating_scores", candidates=candidates, item_biases=item_biases, has_decay=has_decay)
    else:
        scores = Query("scores", candidates=candidates)
    source_count = data.estimate_key_count("user" if model.user_based else "item")
    join = CandidateJoin(
        allowed_scores=rules.filter_scores(scores, data),
        top_n=rules.options.top_n,
        profiles=left,
        weights=right,
        blocked_pairs=rules.build_blocked_pairs(data),
        target_users=rules.target_users,
        eligible_items=rules.eligible_items,
        items=data.items,
        item_biases=item_biases,
        user_count=data.estimate_key_count("user"),
        item_count=data.estimate_key_count("item"),
        source_count=source_count,
        history_row_count=history_row_count,
        # Histories consist mostly of popular items, so the items without neighbors would distort the mean list length.
        pair_count=history_row_count + history_row_count * model.size // (model.item_list_count or source_count),
    )
    return rank_candidates(workspace, join, plan)


def _swap_sides(
    profiles: CandidateSide, weights: CandidateSide, trend: Rows | None
) -> tuple[CandidateSide, CandidateSide]:
    """Return the sides of a user-based join, whose sources are similar users and whose candidates are their items."""
    similar_users = Query("neighbors_as_profiles", weights=weights.rows)
    histories = Query("profiles_as_weights", user_profiles=profiles.rows)
    if trend:
        histories = Query("trending_weights", weights=histories, popularity=trend, user_based=True)
    return (
        CandidateSide(similar_users, weights.payload_columns, weights.row_count),
        CandidateSide(histories, profiles.payload_columns, profiles.row_count),
    )


def merge_repurchases(
    workspace: Workspace, new_items: Rows, data: Interactions, model: Model, rules: Rules, scoring: ScoringOptions
) -> Rows:
    """Score the items that the users of `data` already have, and rank them together with the lists of `new_items`."""
    scores = Query(
        "repurchase_scores",
        purchase_counts=data.purchase_counts,
        repurchase_rates=model.repurchase_rates,
        popularity=model.get_trend(scoring),
    )
    candidates = union_all(new_items, rules.filter_scores(scores, data), *SCORE_COLUMNS)
    return workspace.materialize(Query("ranked_candidates", rules=candidates, top_n=rules.options.top_n))
