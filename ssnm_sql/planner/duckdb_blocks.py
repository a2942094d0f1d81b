"""DuckDB's blocked plan: one query per range of left keys."""

from ssnm_sql.config.model import PlanOptions
from ssnm_sql.engines.duckdb.engine import DuckDBEngine
from ssnm_sql.planner.join import RankedTable, TopKJoin
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace

# A group is one (left key, right key) of the aggregate.
MIN_GROUPS_PER_BLOCK = 1_000_000
BYTES_PER_GROUP = 400
MIN_BLOCKS_PER_THREAD = 4
# An array with a slot for every possible group is faster than a hash table from this many pairs per slot.
MIN_DENSE_PAIRS_PER_GROUP = 2.5


def _build_block_query(left: Rows, right: Rows, join: TopKJoin, *, is_blocked: bool = True) -> Query:
    """Return the top k of `join` over `left` and `right`, for :first_key to :last_key if `is_blocked`."""
    pairs = Query("pairs_by_range", left_side=left, right_side=right, join=join, is_blocked=is_blocked)
    return join.select_top_k(Query("shortlist_by_heap", scored_pairs=join.bind_scores(pairs), join=join))


def _build_key_ranges(left: Rows, right: Rows, join: TopKJoin, groups_per_block: float, min_blocks: int) -> Query:
    """Return at least `min_blocks` ranges of left keys, each with about `groups_per_block` groups."""
    return Query(
        "key_ranges",
        left_side=left,
        right_side=right,
        join=join,
        groups_per_block=groups_per_block,
        min_blocks=min_blocks,
    )


def _compute_groups_per_block(join: TopKJoin, thread_bytes: int) -> int:
    """Return the block size. Each block scans the right side, so it grows with that side, up to `thread_bytes`."""
    return min(max(MIN_GROUPS_PER_BLOCK, join.right.row_count // 2), thread_bytes // BYTES_PER_GROUP)


def _is_dense(join: TopKJoin) -> bool:
    """Return whether `join` should aggregate into an array instead of a hash table."""
    group_count = join.left.key_count * join.right.key_count
    return join.pair_count >= MIN_DENSE_PAIRS_PER_GROUP * (1 + join.payload_column_count) * group_count


def run_duckdb_plan(workspace: Workspace, engine: DuckDBEngine, join: TopKJoin, options: PlanOptions) -> RankedTable:
    """Materialize the top k of `join` in blocks or, under `--plan shuffle`, in one query."""
    if options.plan == "shuffle":
        query = _build_block_query(join.left.rows, join.right.rows, join, is_blocked=False)
        return RankedTable(workspace.materialize(query), join.pair_count, "shuffle")
    with workspace.open_scope() as scope:
        left = scope.materialize(Query("sorted_side", side=join.left.rows, columns=join.left_columns))
        right = scope.materialize(Query("sorted_side", side=join.right.rows, columns=join.right_columns))
        thread_count = engine.get_thread_count()
        thread_bytes = engine.get_memory_limit_bytes() // thread_count
        groups = 1e300 if options.blocks else _compute_groups_per_block(join, thread_bytes)
        min_blocks = options.blocks or MIN_BLOCKS_PER_THREAD * thread_count
        rows = scope.fetch_rows(_build_key_ranges(left, right, join, groups, min_blocks))
        key_ranges = [(row["first_key"], row["last_key"]) for row in rows] or [(0, 2**31 - 1)]
        sql = workspace.render_query(_build_block_query(left, right, join))
        name = workspace.create_unique_name("top_k")
        table = engine.create_work_table_in_blocks(name, sql, key_ranges, is_dense=_is_dense(join))
    return RankedTable(workspace.track_table(table), join.pair_count, "broadcast", len(key_ranges))
