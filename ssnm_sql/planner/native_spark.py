"""The native plan on Spark: each tile of a grid is sent its rows, and a task runs the kernel on them."""

from ssnm_sql.config.model import PlanOptions
from ssnm_sql.engines.spark.engine import SparkEngine
from ssnm_sql.kernel.program import KernelError
from ssnm_sql.planner import native
from ssnm_sql.planner.grid import Grid, choose_grid
from ssnm_sql.planner.join import RankedTable, TopKJoin
from ssnm_sql.templating.query import Query
from ssnm_sql.workspace import Workspace

# The memory of Python, pyarrow and Numba before any data is loaded.
IDLE_TASK_BYTES = 256 * 2**20
# Transferring a row to Python costs about as much as the kernel saves on this many pairs.
MIN_PAIRS_PER_SHUFFLED_ROW = 2
ARROW_SETTINGS = {
    "spark.sql.execution.arrow.maxRecordsPerBatch": "100000",
    # Under any other limit, Spark 4 computes the batch size after every row.
    "spark.sql.execution.arrow.maxBytesPerBatch": str(2**31 - 1),
}


def run_native_on_spark(workspace: Workspace, engine: SparkEngine, join: TopKJoin, options: PlanOptions) -> RankedTable:
    """Materialize the top k of `join` with a kernel in Spark's tasks, or raise KernelError."""
    native.check_native_plan(workspace, join, options)
    grid = _plan_grid(engine, join, options)
    # Small runs do not import NumPy.
    from ssnm_sql.kernel.spark_task import OUTPUT_SCHEMA, TileTask

    with workspace.open_scope() as scope, engine.override_settings(ARROW_SETTINGS):
        native_join = native.compile_join(scope, join)
        tiles = workspace.render_query(_build_tiles(engine, native_join, grid))
        task = TileTask(native_join.program)
        output = engine.tasks.map_partitions(workspace.create_unique_name("tiles"), tiles, task, OUTPUT_SCHEMA)
        table = workspace.materialize(native.merge_lists(native.build_lists(output, join), join, grid))
    reason = "the join is large, and the executors have Numba" if options.plan == "auto" else ""
    return RankedTable(table, join.pair_count, "native", grid.tile_count, reason)


def _plan_grid(engine: SparkEngine, join: TopKJoin, options: PlanOptions) -> Grid:
    executors, is_auto = engine.tasks.executors, options.plan == "auto"
    if executors.unavailable_reason:
        raise KernelError(executors.unavailable_reason)
    if is_auto and executors.task_bytes < 2 * IDLE_TASK_BYTES:
        raise KernelError(f"a task has {executors.task_bytes // 2**20} MB outside the JVM, and needs 512")
    max_tile_bytes = max(executors.task_bytes - IDLE_TASK_BYTES, IDLE_TASK_BYTES)
    grid = choose_grid(join, max_tile_bytes, engine.resources.count_cores(), options.blocks)
    if is_auto and join.pair_count < MIN_PAIRS_PER_SHUFFLED_ROW * grid.count_shuffled_rows(join):
        raise KernelError("the join has too few pairs per shuffled row")
    return grid


def _build_tiles(engine: SparkEngine, join: native.NativeJoin, grid: Grid) -> Query:
    """Return the rows of all inputs of `join`, partitioned by the tiles of `grid`."""
    tile_keys, tile_rows = engine.tasks.find_partition_keys(grid.tile_count), None
    for input_index, kernel_input in enumerate(join.inputs):
        tile_rows = Query(
            "tile_rows",
            previous_inputs=tile_rows,
            kernel_input=kernel_input.rows,
            input_index=input_index,
            side=kernel_input.side,
            value_counts=join.program.value_counts,
            grid=grid,
            tile_keys=tile_keys,
        )
    return Query("partitioned_tiles", tile_rows=tile_rows, grid=grid)
