"""Completes short lists with popular items (sql/3_scoring/backfill/)."""

from ssnm_sql.model.capping import Cap
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.rules import Rules
from ssnm_sql.model.scoring import SCORE_COLUMNS
from ssnm_sql.planner.numbering import number_rows
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace


def rank_popular_items(
    workspace: Workspace, popularity: Rows, eligible_items: Rows | None, *, is_trending: bool = False
) -> Rows:
    """Rank the `eligible_items` by their user count in `popularity` or, if `is_trending`, by their recent demand."""
    ranks = Query("popularity_ranks", popularity=popularity, eligible_items=eligible_items, is_trending=is_trending)
    return number_rows(workspace, ranks, "popularity_rank", ["sort_key", "item_key"], first_number=1)


def backfill_lists(workspace: Workspace, lists: Rows, data: Interactions, popularity: Rows, rules: Rules) -> Query:
    """Extend the `lists` of the users of `data` to --top-n entries, from `popularity` and under `rules`."""
    cap, top_n = rules.cap, rules.options.top_n
    target_users = rules.target_users or data.select_all_pairs()
    # Both tables are read several times, and Spark would recompute them each time.
    incomplete = workspace.materialize(Query("incomplete_lists", lists=lists, target_users=target_users, top_n=top_n))
    blocked_pairs = rules.build_blocked_pairs(data)
    exclusions = workspace.materialize(
        Query("backfill_exclusions", incomplete_lists=incomplete, blocked_pairs=blocked_pairs, lists=lists)
    )
    is_trending = rules.options.backfill == "trending"
    ranks = rank_popular_items(workspace, popularity, rules.eligible_items, is_trending=is_trending)
    if cap:
        backfill = _build_grouped_backfill(workspace, cap, ranks, incomplete, exclusions, top_n)
    else:
        backfill = Query(
            "backfill", popularity_ranks=ranks, incomplete_lists=incomplete, backfill_exclusions=exclusions, top_n=top_n
        )
    backfilled = Query("backfilled_lists", lists=lists, backfill=workspace.materialize(backfill))
    return cap.apply_to_lists(backfilled, (*SCORE_COLUMNS, "source"), top_n) if cap else backfilled


def _build_grouped_backfill(
    workspace: Workspace, cap: Cap, ranks: Rows, incomplete_lists: Rows, exclusions: Rows, top_n: int
) -> Query:
    group_ranks = Query("group_popularity_ranks", popularity_ranks=ranks, item_groups=cap.item_groups)
    capped = Query("capped_popularity_ranks", group_popularity_ranks=group_ranks, max_per_group=cap.max_per_group)
    capped_ranks = number_rows(workspace, capped, "capped_rank", ["popularity_rank"], ["item_key"], first_number=1)
    return Query(
        "grouped_backfill",
        group_popularity_ranks=group_ranks,
        capped_popularity_ranks=capped_ranks,
        incomplete_lists=incomplete_lists,
        backfill_exclusions=exclusions,
        top_n=top_n,
        max_per_group=cap.max_per_group,
    )
