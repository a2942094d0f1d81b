"""Builds the published item-to-item lists: with caps and fallbacks, and across actions."""

from dataclasses import dataclass, replace

from ssnm_sql.config.model import SimilarityOptions
from ssnm_sql.model import actions
from ssnm_sql.model.fit import Fit
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.neighbors import build_similar_items, fit_neighbors
from ssnm_sql.model.observations import select_cut_observations
from ssnm_sql.model.rules import Rules
from ssnm_sql.model.self_join import rank_neighbors
from ssnm_sql.run_statistics import SimilarityStatistics
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace

# The columns of neighbors.sql, other than the rank, that a published list has.
NEIGHBOR_COLUMNS = ("item_key", "neighbor_key", "similarity", "support")


@dataclass(frozen=True)
class ItemLists:
    """The item-to-item results of a run, by id."""

    similar_items: Query
    cross_similar_items: Query | None
    # The neighbors that scoring uses, if they differ from `similar_items` and the model has no learned weights.
    scoring_neighbors: Query | None
    statistics: SimilarityStatistics


def build_item_lists(
    workspace: Workspace, fit: Fit, data: Interactions, rules: Rules, options: SimilarityOptions
) -> ItemLists:
    """Apply `rules` to the neighbors of `fit`, and join each auxiliary action of `data` with the target action."""
    statistics, neighbors = fit.statistics, fit.joins.similar
    is_reranked = options.based_on == "items" and bool(rules.cap or rules.options.fallback_by)
    lists: Rows = neighbors.select_lists(options)
    if is_reranked:
        lists = _rerank_neighbors(workspace, fit, rules, options)
        statistics = replace(statistics, **workspace.fetch_row(Query("reranked_neighbor_counts", neighbors=lists)))
    cross_similar_items = None
    if data.auxiliary_actions:
        cross_similar_items, pair_count = _join_across_actions(workspace, fit, data, rules, options)
        statistics = replace(statistics, pairs_across_actions=pair_count)
    scoring_neighbors = None
    if (is_reranked or neighbors.ranked_ineligible or data.auxiliary_events) and not fit.model.learned_weights:
        scoring_neighbors = build_similar_items(fit.model.neighbors, data, options)
    has_fallback = is_reranked and bool(rules.options.fallback_by)
    similar_items = build_similar_items(lists, data, options, has_fallback=has_fallback)
    return ItemLists(similar_items, cross_similar_items, scoring_neighbors, statistics)


def _rerank_neighbors(workspace: Workspace, fit: Fit, rules: Rules, options: SimilarityOptions) -> Rows:
    """Return the neighbors after --max-per and --fallback-by."""
    neighbors, cap, top_k = fit.joins.similar, rules.cap, options.top_k

    def fetch_lists(fetch_size: int, source_items: Rows) -> Rows:
        ranked = rank_neighbors(
            workspace, neighbors.join, fetch_size, source_items=source_items, candidate_items=rules.eligible_items
        )
        return neighbors.select_lists(replace(options, top_k=fetch_size), ranked.rows)

    lists: Rows = neighbors.select_lists(replace(options, top_k=neighbors.fetch_size if cap else top_k))
    if cap:
        lists = cap.build_complete_lists(workspace, lists, neighbors.fetch_size, fetch_lists, NEIGHBOR_COLUMNS, top_k)
    if not rules.options.fallback_by:
        return lists
    fallback = Query(
        "fallback_neighbors",
        neighbors=lists,
        item_groups=rules.item_groups,
        popularity=fit.model.popularity,
        top_k=top_k,
        max_per_group=cap.max_per_group if cap else 1,
        # A cap rejects some of a group's popular items, so more candidates are needed.
        max_candidates=(2 * top_k if cap else top_k) + 1,
    )
    return workspace.materialize(fallback)


def _join_across_actions(
    workspace: Workspace, fit: Fit, data: Interactions, rules: Rules, options: SimilarityOptions
) -> tuple[Query | None, int]:
    """Return cross_similar_items.sql, and the pair count of its joins plus that of the scoring join."""
    target_side = fit.joins.scoring.join.sides["j"]
    lists, pair_count = None, fit.joins.scoring.ranked.pair_count
    for action in data.auxiliary_actions:
        action_side = select_cut_observations(
            workspace, actions.select_action(data, action), target_side.measure, options
        )
        neighbors = fit_neighbors(workspace, action_side, target_side, options, rules)
        similar_items = build_similar_items(neighbors.select_lists(options), data, options)
        lists = Query("cross_similar_items", similar_items=similar_items, previous_actions=lists, action=action)
        pair_count += neighbors.ranked.pair_count
    return lists, pair_count
