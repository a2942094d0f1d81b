"""Finds each item's neighbors (sql/2_similarity/)."""

from dataclasses import dataclass

from ssnm_sql.config.model import SimilarityOptions
from ssnm_sql.config.options import MAX_COUNT
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.observations import Observations
from ssnm_sql.model.rules import Rules
from ssnm_sql.model.self_join import SelfJoin, prepare_self_join, rank_neighbors
from ssnm_sql.planner.join import RankedTable
from ssnm_sql.run_statistics import SimilarityStatistics
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import union_all
from ssnm_sql.workspace import Workspace

# Under --max-per, the first join fetches this multiple of --top-k.
CAP_OVERFETCH_FACTOR = 2


@dataclass(frozen=True)
class Neighbors:
    """The result of a self-join. Shorter lists and higher thresholds can be selected from it without another join."""

    join: SelfJoin
    # The top `fetch_size` eligible items of each item, before the threshold.
    ranked: RankedTable
    fetch_size: int
    # The same for the ineligible items, which `recommend` needs if they become eligible again.
    ranked_ineligible: Rows | None

    def select_lists(self, options: SimilarityOptions, ranked: Rows | None = None) -> Query:
        """Return the neighbors under the --top-k and --threshold of `options`, from `ranked` if that is given."""
        return Query(
            "neighbors",
            ranked_similarities=ranked or self.ranked.rows,
            top_k=options.top_k,
            threshold=options.threshold,
            learns_weights=self.join.learns_weights,
        )

    def select_scoring_lists(self, options: SimilarityOptions, *, uses_candidate_neighbors: bool) -> Query:
        """Return the eligible and the ineligible neighbors under `options`.

        With `uses_candidate_neighbors`, each list is the top k of all items, so that an ineligible history item still
        contributes to its candidates.
        """
        eligible = self.select_lists(options)
        if self.ranked_ineligible is None:
            return eligible
        ineligible = self.select_lists(options, self.ranked_ineligible)
        if not uses_candidate_neighbors:
            return union_all(eligible, ineligible)
        return Query(
            "merged_neighbors", eligible_neighbors=eligible, ineligible_neighbors=ineligible, top_k=options.top_k
        )


def fit_neighbors(
    workspace: Workspace,
    left: Observations,
    right: Observations,
    options: SimilarityOptions,
    rules: Rules | None = None,
    *,
    is_published: bool = False,
    is_scored: bool = False,
    learns_weights: bool = False,
) -> Neighbors:
    """Find the neighbors of each item of `left` among the items of `right` that `rules` allow.

    `is_published` over-fetches for --max-per, `is_scored` also ranks the ineligible items, and `learns_weights` adds
    the weighted support.
    """
    rules = rules if options.based_on == "items" else None
    eligible_items, item_catalog = (rules.eligible_items, rules.item_catalog) if rules else (None, None)
    join = prepare_self_join(workspace, left, right, options, learns_weights=learns_weights, item_catalog=item_catalog)
    is_capped = is_published and rules is not None and rules.cap is not None
    fetch_size = min(options.top_k * (CAP_OVERFETCH_FACTOR if is_capped else 1), MAX_COUNT)
    ranked = rank_neighbors(workspace, join, fetch_size, candidate_items=eligible_items)
    ranked_ineligible = None
    if is_scored and rules and eligible_items and rules.has_ineligible_items:
        ineligible_items = Query("ineligible_items", items=right.data.items, eligible_items=eligible_items)
        ranked_ineligible = rank_neighbors(workspace, join, options.top_k, candidate_items=ineligible_items).rows
    return Neighbors(join, ranked, fetch_size, ranked_ineligible)


def count_neighbors(workspace: Workspace, neighbors: Neighbors, options: SimilarityOptions) -> SimilarityStatistics:
    """Return the statistics of `neighbors` under the --top-k and --threshold of `options`."""
    side, ranked = neighbors.join.sides["i"], neighbors.ranked
    counts = workspace.fetch_row(
        Query(
            "neighbor_counts",
            neighbors=neighbors.select_lists(options),
            ranked_similarities=ranked.rows,
            observations=side.rows,
            history_sizes=side.history_sizes,
            cut=side.cut,
            has_cut_rows=side.effect.rows_cut > 0,
            min_user_interactions=options.min_user_interactions,
        )
    )
    list_count = counts.get("list_count", 0)
    return SimilarityStatistics(
        histories_too_short=side.lengths.compute_cut_effect(0).users - side.effect.users,
        histories_cut=side.effect.users_cut,
        rows_cut=side.effect.rows_cut,
        emptied_by_cut=counts.get("removed_item_count", 0),
        pairs=ranked.pair_count,
        plan=ranked.plan,
        blocks=ranked.block_count,
        plan_reason=ranked.reason,
        items_with_neighbors=list_count if options.based_on == "items" else None,
        users_with_neighbors=list_count if options.based_on == "users" else None,
        neighbors=counts.get("neighbor_count", 0),
        neighbors_on_one_user=counts.get("single_support_count", 0),
        undefined_scores=counts.get("undefined_count", 0),
    )


def build_similar_items(
    neighbors: Rows,
    data: Interactions,
    options: SimilarityOptions,
    column_role: str | None = None,
    *,
    has_fallback: bool = False,
) -> Query:
    """Return `neighbors` with the ids of `data`.

    The id columns are named after `column_role`, by default the compared role. `has_fallback` adds `source`.
    """
    role = options.roles[1]
    return Query(
        "similar_items", neighbors=neighbors, items=data.keys[role], role=column_role or role, has_fallback=has_fallback
    )
