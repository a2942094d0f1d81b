"""The native plan on DuckDB: this process computes one tile at a time, with all threads."""

from collections.abc import Iterator
from importlib.util import find_spec
from itertools import product
from typing import Any

from ssnm_sql.config.model import PlanOptions
from ssnm_sql.engines.duckdb.engine import DuckDBEngine
from ssnm_sql.errors import EngineError, SsnmError
from ssnm_sql.kernel.program import KernelError
from ssnm_sql.planner import native
from ssnm_sql.planner.grid import Grid, choose_grid, estimate_tile_bytes
from ssnm_sql.planner.join import RankedTable, TopKJoin
from ssnm_sql.templating import dialect
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import select_columns
from ssnm_sql.workspace import Workspace

# The share of `memory_limit` that a tile may use. DuckDB keeps the remainder for its tables.
TILE_SHARE_OF_MEMORY = 1 / 2


def run_native_on_duckdb(
    workspace: Workspace, engine: DuckDBEngine, join: TopKJoin, options: PlanOptions
) -> RankedTable:
    """Materialize the top k of `join` with a kernel, or raise KernelError."""
    native.check_native_plan(workspace, join, options)
    if find_spec("numba") is None:
        raise KernelError("Numba is not installed")
    thread_count, max_tile_bytes = engine.get_thread_count(), engine.get_memory_limit_bytes() * TILE_SHARE_OF_MEMORY
    grid = choose_grid(join, max_tile_bytes, core_count=1, min_tiles=options.blocks, thread_count=thread_count)
    with workspace.open_scope() as scope:
        native_join = native.compile_join(scope, join)
        name = workspace.create_unique_name("lists")
        batch_view = dialect.build_table(f"{engine.work_prefix}_{name}_batch")
        query = workspace.render_query(native.build_lists(batch_view, join))
        with engine.reserve_memory(estimate_tile_bytes(join, grid, thread_count)):
            batches = _compute_batches(scope, engine, native_join, grid, thread_count)
            lists = engine.create_work_table_from_arrays(name, query, batch_view, batches)
        (workspace if grid.column_count == 1 else scope).track_table(lists)
        table = workspace.materialize(native.merge_lists(lists, join, grid))
    reason = "the join is large" if options.plan == "auto" else ""
    return RankedTable(table, join.pair_count, "native", grid.tile_count, reason)


def _compute_batches(
    workspace: Workspace, engine: DuckDBEngine, join: native.NativeJoin, grid: Grid, thread_count: int
) -> Iterator[dict[str, Any]]:
    """Yield an empty batch, which defines the column types, and then the kernel's output for each tile of `grid`."""
    # Small runs do not import NumPy.
    from ssnm_sql.kernel import tile

    def fetch_input(rows: Rows) -> tile.InputRows:
        keys, join_keys, *values = engine.fetch_arrays(workspace.render_query(select_columns(rows, "*")))
        return tile.InputRows(keys, join_keys, values)

    yield tile.name_columns(*tile.create_empty_batch())
    partitions = [(entry.side, _partition_input(workspace, entry, grid)) for entry in join.inputs]
    for row_index, column_index in product(range(grid.row_count), range(grid.column_count)):
        try:
            inputs = [fetch_input(parts[row_index if side == "left" else column_index]) for side, parts in partitions]
            yield from tile.compute_lists(join.program, inputs, thread_count)
        except (KernelError, SsnmError):
            raise
        except Exception as error:
            # Report it like the failure of a Spark task, so that `--plan auto` falls back to SQL.
            raise EngineError(f"{type(error).__name__}: {error}".partition("\n")[0]) from error


def _partition_input(workspace: Workspace, kernel_input: native.KernelInput, grid: Grid) -> list[Rows]:
    """Return the rows of `kernel_input` for each row or column of `grid`, so that a tile scans only its own rows."""
    if grid.tile_count == 1:
        return [kernel_input.rows]
    count = grid.row_count if kernel_input.side == "left" else grid.column_count
    return [
        workspace.materialize(
            Query("key_partition", kernel_input=kernel_input.rows, partition_index=index, partition_count=count)
        )
        for index in range(count)
    ]
