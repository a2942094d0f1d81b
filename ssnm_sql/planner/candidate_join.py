"""Plans the join of user profiles and weights that finds each user's best items."""

from collections.abc import Sequence
from dataclasses import dataclass

from ssnm_sql.config.model import PlanOptions
from ssnm_sql.planner.edits import has_shipped_scores
from ssnm_sql.planner.fast_plans import run_fast_plan
from ssnm_sql.planner.join import JoinSide, Lookup, RankedTable, TopK, TopKJoin, find_plain_plan_reason, run_plain_plan
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import filter_by_keys, select_columns
from ssnm_sql.workspace import Workspace


@dataclass(frozen=True)
class CandidateSide:
    """One input of candidates.sql. Its row count may be an estimate."""

    rows: Rows
    # The columns, other than the keys, that the scores read.
    payload_columns: Sequence[str]
    row_count: int


@dataclass(frozen=True)
class CandidateJoin:
    """The candidate join as a plain query, with the inputs and sizes that a fast plan needs."""

    # rules.sql, which reads candidates.sql and the three filters below.
    allowed_scores: Query
    top_n: int
    profiles: CandidateSide
    weights: CandidateSide
    blocked_pairs: Rows
    target_users: Rows | None
    eligible_items: Rows | None
    items: Rows
    item_biases: Rows | None
    user_count: int
    item_count: int
    source_count: int
    history_row_count: int
    pair_count: int


def rank_candidates(workspace: Workspace, join: CandidateJoin, options: PlanOptions) -> RankedTable:
    """Materialize the rows of ranked_candidates.sql for `join`, with the plan that `options` select."""
    ranked, top_k_join = (
        Query("ranked_candidates", rules=join.allowed_scores, top_n=join.top_n),
        _build_top_k_join(join),
    )
    if (reason := find_plain_plan_reason(workspace, ranked, top_k_join, options)) is not None:
        return run_plain_plan(workspace, ranked, join.pair_count, reason)
    return run_fast_plan(workspace, top_k_join, options)


def _build_top_k_join(join: CandidateJoin) -> TopKJoin:
    """Move the filters of rules.sql into the two sides, so that no plan has to filter the joined pairs."""

    def build_side(side: CandidateSide, key: str, blocked: Rows, allowed_keys: Rows | None) -> Rows:
        rows = Query("blocking_side", side=side.rows, blocked=blocked, key=key, payload_columns=side.payload_columns)
        return filter_by_keys(rows, allowed_keys, key)

    left = JoinSide(
        rows=build_side(join.profiles, "user_key", join.blocked_pairs, join.target_users),
        key="user_key",
        payload_columns=join.profiles.payload_columns,
        key_count=join.user_count,
        row_count=join.profiles.row_count + join.history_row_count,
    )
    right = JoinSide(
        rows=build_side(join.weights, "item_key", select_columns(join.items, "key as item_key"), join.eligible_items),
        key="item_key",
        payload_columns=join.weights.payload_columns,
        key_count=join.item_count,
        row_count=join.weights.row_count + join.item_count,
    )
    scores = join.allowed_scores.arguments["scores"]
    allowed_scores = join.allowed_scores.replace_inputs(
        scores=Query("unblocked_scores", blocked_scores=scores),
        blocked_pairs=None if has_shipped_scores(scores) else join.blocked_pairs,
        target_users=None,
        eligible_items=None,
    )
    return TopKJoin(
        join_key="source_key",
        left=left,
        right=right,
        pair_count=join.pair_count,
        join_key_count=join.item_count + join.source_count,
        scores=allowed_scores,
        pairs_input="candidates",
        top_k=TopK(join.top_n, "score", "because_key"),
        lookups={"item_biases": Lookup(join.item_biases, "item_key")} if join.item_biases else {},
    )
