"""Plans the self-join that finds each item's most similar items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ssnm_sql.config.model import SimilarityOptions
from ssnm_sql.errors import InputError
from ssnm_sql.measure.compiler import Measure
from ssnm_sql.planner.fast_plans import run_fast_plan
from ssnm_sql.planner.join import JoinSide, Lookup, RankedTable, TopK, TopKJoin, find_plain_plan_reason, run_plain_plan
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace

# Under --window, each row of side j is copied to its own bucket and the two adjacent ones.
WINDOW_BUCKET_COPIES = 3


@dataclass(frozen=True)
class VectorSide:
    """One side of the self-join."""

    vectors: Rows
    norms: Rows | None
    # This side's columns of item_pairs.sql that cooccurrences.sql reads.
    pair_columns: Sequence[str]
    item_count: int
    row_count: int


@dataclass(frozen=True)
class SimilarityJoin:
    """The self-join as a plain query, with the inputs and sizes that a fast plan needs."""

    # similarities.sql, which reads item_pairs.sql.
    similarities: Query
    top_k: int
    # "i" has the items that get lists, and "j" the items that may appear in them.
    sides: Mapping[str, VectorSide]
    # The columns of the vectors, other than the value, that item_pairs.sql passes on.
    payload_columns: Sequence[str]
    measure: Measure
    window: int
    learns_weights: bool
    pair_count: int
    user_count: int


def rank_similarities(workspace: Workspace, join: SimilarityJoin, options: SimilarityOptions) -> RankedTable:
    """Materialize the rows of ranked_similarities.sql for `join`, with the plan that `options` select."""
    ranked = Query("ranked_similarities", similarities=join.similarities, top_k=join.top_k)
    top_k_join = _build_top_k_join(join, options.threshold or 0.0)
    if (reason := find_plain_plan_reason(workspace, ranked, top_k_join, options.execution)) is not None:
        return run_plain_plan(workspace, ranked, join.pair_count, reason)
    if join.window:
        top_k_join = _join_on_window_buckets(workspace, top_k_join, join.window, options.max_pairs)
    return run_fast_plan(workspace, top_k_join, options.execution)


def _build_top_k_join(join: SimilarityJoin, threshold: float) -> TopKJoin:
    prunes_pairs = bool(join.measure.upper_bound and join.measure.norm) and threshold > 0
    scores, pairs_input = join.similarities, "item_pairs"
    if prunes_pairs:
        constraint = Query("size_constraint", unpruned_pairs=None, measure=join.measure, threshold=threshold)
        scores, pairs_input = scores.replace_inputs(item_pairs=constraint), "unpruned_pairs"

    def build_side(name: str) -> JoinSide:
        side = join.sides[name]
        norms, norm_columns = (side.norms, [f"norm_{name}"]) if prunes_pairs else (None, [])
        rows = Query("pair_side", vectors=side.vectors, norms=norms, side=name, payload_columns=join.payload_columns)
        columns = sorted({*side.pair_columns, *norm_columns})
        return JoinSide(rows, f"item_{name}", columns, side.item_count, side.row_count)

    weight_column = "weighted_support" if join.learns_weights else None
    return TopKJoin(
        join_key="user_key",
        left=build_side("i"),
        right=build_side("j"),
        pair_count=join.pair_count,
        join_key_count=join.user_count,
        scores=scores,
        pairs_input=pairs_input,
        top_k=TopK(join.top_k, "similarity", "support", weight_column, threshold, keeps_undefined=True),
        lookups={
            f"norms_{name}": Lookup(side.norms, f"item_{name}") for name, side in join.sides.items() if side.norms
        },
    )


def _join_on_window_buckets(workspace: Workspace, join: TopKJoin, window: int, max_pairs: float) -> TopKJoin:
    """Return `join` with buckets of `window` positions as its key, which keeps it linear in a history's length."""
    left = replace(join.left, rows=Query("window_side", pair_side=join.left.rows, side="i", window=window))
    right = replace(
        join.right,
        rows=Query("window_side", pair_side=join.right.rows, side="j", window=window),
        row_count=join.right.row_count * WINDOW_BUCKET_COPIES,
    )
    sizes = workspace.fetch_row(Query("window_pairs", left_side=left.rows, right_side=right.rows))
    pair_count, bucket_count = sizes.get("pair_count") or 0, sizes.get("bucket_count", 0)
    if pair_count > max_pairs:
        raise InputError(
            f"The self-join would have {pair_count:,} pairs, which exceeds --max-pairs. "
            "Lower --window, or raise --max-pairs."
        )
    return replace(
        join, join_key="window_bucket", left=left, right=right, pair_count=pair_count, join_key_count=bucket_count
    )
