"""The two plans in pure Spark SQL: blocks of left rows, to which the right side's lists are broadcast or shuffled."""

from math import ceil

from ssnm_sql.config.model import PlanOptions
from ssnm_sql.engines.spark.engine import SparkEngine
from ssnm_sql.errors import InputError
from ssnm_sql.planner.join import MAX_PLAIN_PAIRS, RankedTable, TopKJoin
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace

HASH_MAP_BITS = range(16, 23)
HASH_MAP_SHARE_OF_HEAP = 1 / 4
# The hash map's keys, counts and buckets, and the lists of scores that are built from it.
BYTES_PER_SLOT = 64
BYTES_PER_PAYLOAD_COLUMN = 18
MAX_PAIRS_PER_BLOCK = 20_000_000
MAX_BLOCKS = 50_000
# Each block writes a file. With more blocks than this, it is cheaper to repartition the finished lists first.
MAX_FILES = 400
ROWS_PER_FILE = 2_000_000
# The driver holds several copies of a broadcast while it builds it.
BROADCAST_SHARE_OF_HEAP = 1 / 16
MAX_BROADCAST_BYTES = 512 * 2**20
MIN_LOOKUP_BROADCAST_BYTES = 32 * 2**20
BYTES_PER_LIST = 64
BYTES_PER_LOOKUP_ROW = 100
# Under the shuffle plan, a task writes the lists for about this many pairs.
SHUFFLED_PAIRS_PER_TASK = 100_000_000


def run_spark_sql_plan(workspace: Workspace, engine: SparkEngine, join: TopKJoin, options: PlanOptions) -> RankedTable:
    """Materialize the top k of `join` with the broadcast plan or the shuffle plan."""
    broadcast_limit = _compute_broadcast_limit(engine, options)
    plan = _select_plan(engine, join, options, broadcast_limit)
    required_blocks, hash_map_bits = _compute_block_count(engine, join)
    block_count = options.blocks or min(required_blocks, MAX_BLOCKS)
    settings = {
        "spark.sql.codegen.aggregate.fastHashMap.capacityBit": str(hash_map_bits),
        # The row-based first-level hash map is limited to one page of memory.
        "spark.sql.codegen.aggregate.map.vectorized.enable": "true",
    }
    if block_count >= required_blocks:
        # A block's lists fit in memory, so the aggregate need not fall back to sorting.
        lists_per_block = 128 + 2 * join.left.key_count // block_count
        settings["spark.sql.objectHashAggregate.sortBased.fallbackThreshold"] = str(lists_per_block)
    if plan == "shuffle":
        settings |= engine.sizing.build_min_partition_settings(ceil(join.pair_count / SHUFFLED_PAIRS_PER_TASK))
    right_lists = Query("right_lists", right_side=join.right.rows, join=join)
    blocks = Query(
        "blocks_by_broadcast" if plan == "broadcast" else "blocks_by_shuffle",
        left_side=join.left.rows,
        right_lists=right_lists,
        join=join,
        block_count=block_count,
    )
    lookups = _broadcast_lookups(workspace, engine, join, broadcast_limit)
    scores = join.bind_scores(Query("pairs_from_lists", blocks=blocks, join=join), lookups)
    file_count = None
    if block_count > MAX_FILES:
        file_count = max(2 * engine.resources.count_cores(), ceil(join.left.key_count * join.top_k.k / ROWS_PER_FILE))
    top_k = join.select_top_k(Query("shortlist_by_lists", scored_pairs=scores, join=join), file_count)
    with engine.override_settings(settings):
        return RankedTable(workspace.materialize(top_k), join.pair_count, plan, block_count)


def _select_plan(engine: SparkEngine, join: TopKJoin, options: PlanOptions, broadcast_limit: float) -> str:
    row_bytes = 4 + 8 * len(join.right.payload_columns)
    size_bytes = join.right.row_count * row_bytes + join.join_key_count * BYTES_PER_LIST
    if options.plan == "auto":
        return "broadcast" if size_bytes <= broadcast_limit else "shuffle"
    if options.plan == "broadcast" and size_bytes > engine.resources.get_max_result_bytes():
        raise InputError(
            f"--plan broadcast would collect about {size_bytes / 2**20:,.0f} MB, which exceeds "
            "spark.driver.maxResultSize. Raise that setting, or use --plan auto."
        )
    return options.plan


def _broadcast_lookups(
    workspace: Workspace, engine: SparkEngine, join: TopKJoin, broadcast_limit: float
) -> dict[str, Rows]:
    """Return the lookups of `join` with a broadcast hint, or none if they are too large."""
    if join.right.key_count * BYTES_PER_LOOKUP_ROW > max(broadcast_limit, MIN_LOOKUP_BROADCAST_BYTES):
        return {}
    # Spark drops a hint in a CTE that does not contain the join, but retains one in a view.
    return {
        name: engine.create_temporary_view(
            workspace.create_unique_name(name), workspace.render_query(Query("broadcast_lookup", lookup=lookup.rows))
        )
        for name, lookup in join.lookups.items()
    }


def _compute_broadcast_limit(engine: SparkEngine, options: PlanOptions) -> float:
    default_bytes = min(engine.resources.get_min_heap_bytes() * BROADCAST_SHARE_OF_HEAP, MAX_BROADCAST_BYTES)
    limit_bytes = (options.broadcast_limit_mb or 0) * 2**20 or default_bytes
    return min(limit_bytes, engine.resources.get_max_result_bytes() / 2)


def _compute_block_count(engine: SparkEngine, join: TopKJoin) -> tuple[int, int]:
    """Return the number of blocks, and the capacity in bits of a first-level hash map that each block half fills."""
    if join.pair_count <= MAX_PLAIN_PAIRS:
        return 1, HASH_MAP_BITS[0]
    core_count = engine.resources.count_cores()
    group_count = min(join.pair_count, join.left.key_count * join.right.key_count)
    slot_bytes = BYTES_PER_SLOT + BYTES_PER_PAYLOAD_COLUMN * join.payload_column_count
    # Spark neither tracks nor spills this hash map, so it must fit in the task's heap.
    max_slots = engine.resources.get_task_heap_bytes() * HASH_MAP_SHARE_OF_HEAP / slot_bytes
    slot_count = min(2 * group_count / core_count, max_slots)
    bits = max((bits for bits in HASH_MAP_BITS if 2**bits <= slot_count), default=HASH_MAP_BITS[0])
    min_blocks = max(group_count / 2 ** (bits - 1), join.pair_count / MAX_PAIRS_PER_BLOCK)
    # Every core gets the same number of blocks.
    return core_count * max(2, ceil(min_blocks / core_count)), bits
