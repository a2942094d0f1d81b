"""The recommend stage: from a model and histories to each user's list."""

from dataclasses import dataclass, replace

from ssnm_sql.config.model import PlanOptions, ScoringOptions
from ssnm_sql.config.options import MAX_COUNT
from ssnm_sql.model.backfill import backfill_lists
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.rules import Rules
from ssnm_sql.model.scoring import SCORE_COLUMNS, build_user_profiles, merge_repurchases, rank_neighbor_candidates
from ssnm_sql.model.weights import Model, build_weights
from ssnm_sql.planner.join import RankedTable
from ssnm_sql.run_statistics import RecommendationStatistics
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace

# Under --max-per, the first join fetches this multiple of --top-n.
CAP_OVERFETCH_FACTOR = 3


@dataclass(frozen=True)
class Recommendations:
    """The users' lists, by key."""

    rows: Rows
    user_based: bool = False
    is_backfilled: bool = False
    # The first candidate join, or None if no join was needed.
    join: RankedTable | None = None

    def restore_ids(self, data: Interactions) -> Query:
        """Return the lists with the ids of `data`, as they are published."""
        return Query(
            "recommendations",
            lists=self.rows,
            users=data.users,
            items=data.items,
            user_based=self.user_based,
            is_backfilled=self.is_backfilled,
        )


def recommend_items(
    workspace: Workspace,
    model: Model,
    data: Interactions,
    rules: Rules,
    scoring: ScoringOptions,
    plan: PlanOptions,
    profiles: Rows | None = None,
) -> Recommendations:
    """Score the histories in `data` with `model` under `scoring`, and apply `rules`.

    `profiles` is the result of `build_user_profiles`, if the caller has stored it.
    """
    options = rules.options
    if not options.top_n:
        return Recommendations(Query("empty_lists"), model.user_based)
    with_repurchases = options.uses_repurchases(scoring)
    user_profiles = profiles or build_user_profiles(data, model, scoring, rules)
    weights = build_weights(model, data.items, scoring, with_repurchases=with_repurchases)
    joins: list[RankedTable] = []

    def fetch_lists(fetch_size: int, target_users: Rows | None) -> Rows:
        fetch_rules = replace(rules, target_users=target_users).replace_options(top_n=fetch_size)
        lists: Rows = Query("empty_lists")
        if not options.only_seen:
            # With repurchases, a seen item is scored by its repurchase rate instead of by its neighbors.
            join_rules = fetch_rules.replace_options(allow_seen=False) if with_repurchases else fetch_rules
            joins.append(
                rank_neighbor_candidates(workspace, data, model, user_profiles, weights, join_rules, scoring, plan)
            )
            lists = joins[-1].rows
        return merge_repurchases(workspace, lists, data, model, fetch_rules, scoring) if with_repurchases else lists

    fetch_size = min(options.top_n * (CAP_OVERFETCH_FACTOR if rules.cap else 1), MAX_COUNT)
    lists = fetch_lists(fetch_size, rules.target_users)
    if rules.cap:
        lists = rules.cap.build_complete_lists(workspace, lists, fetch_size, fetch_lists, SCORE_COLUMNS, options.top_n)
    is_backfilled = options.backfill != "none"
    if is_backfilled:
        lists = backfill_lists(workspace, lists, data, model.popularity, rules)
    return Recommendations(lists, model.user_based, is_backfilled, joins[0] if joins else None)


def recommend_popular_items(workspace: Workspace, data: Interactions, rules: Rules, backfill: str) -> Rows:
    """Return the lists that `backfill`, "popular" or "trending", gives the users of `data` under `rules`."""
    rules = rules.replace_options(backfill=backfill)
    return backfill_lists(workspace, Query("empty_lists"), data, data.build_popularity(), rules)


def count_recommendations(
    workspace: Workspace, lists: Recommendations, rows_by_id: Rows, data: Interactions, rules: Rules
) -> RecommendationStatistics:
    """Return the statistics of `lists`, whose stored rows are `rows_by_id`, for the target users of `rules`."""
    counts = workspace.fetch_row(
        Query(
            "recommendation_counts",
            recommendations=rows_by_id,
            interactions=data.rows,
            target_users=rules.target_users,
            is_backfilled=lists.is_backfilled,
        )
    )
    statistics = RecommendationStatistics(**counts)
    if lists.join is None:
        return statistics
    return replace(statistics, plan=lists.join.plan, blocks=lists.join.block_count, plan_reason=lists.join.reason)
