"""Partitions a join into a grid of tiles, with left keys as rows and right keys as columns."""

from dataclasses import dataclass
from math import ceil

from ssnm_sql.planner.join import JoinSide, TopKJoin

# The peak memory for a row while it is loaded and sorted, during which it exists in up to three copies.
BYTES_PER_ROW = 48
BYTES_PER_PAYLOAD_VALUE = 24
# The key's lookups and counts, and for a right key also each thread's aggregates.
BYTES_PER_KEY = 64
# With fewer pairs, starting a task costs more than it saves.
MIN_PAIRS_PER_TILE = 2_000_000


@dataclass(frozen=True)
class Grid:
    """The number of partitions of the left keys and of the right keys."""

    row_count: int
    column_count: int

    @property
    def tile_count(self) -> int:
        return self.row_count * self.column_count

    def count_shuffled_rows(self, join: TopKJoin) -> int:
        """Return the rows that `join` shuffles: each side once per grid row or column, and the partial lists."""
        partial_rows = min(join.pair_count, self.column_count * join.left.key_count * join.top_k.k)
        side_rows = self.column_count * join.left.row_count + self.row_count * join.right.row_count
        return side_rows + (partial_rows if self.column_count > 1 else 0)


def _estimate_side_bytes(side: JoinSide, thread_count: int = 0) -> int:
    row_bytes = BYTES_PER_ROW + BYTES_PER_PAYLOAD_VALUE * len(side.payload_columns)
    return side.row_count * row_bytes + side.key_count * BYTES_PER_KEY * (1 + thread_count)


def estimate_tile_bytes(join: TopKJoin, grid: Grid, thread_count: int = 1) -> int:
    """Return the peak memory of one tile of `grid`, when `thread_count` threads compute it."""
    left_bytes, right_bytes = _estimate_side_bytes(join.left), _estimate_side_bytes(join.right, thread_count)
    return left_bytes // grid.row_count + right_bytes // grid.column_count


def choose_grid(
    join: TopKJoin, max_tile_bytes: float, core_count: int, min_tiles: int | None, thread_count: int = 1
) -> Grid:
    """Return the grid that shuffles the fewest rows, among those that fit in `max_tile_bytes` and use all cores.

    `core_count` tiles run at a time, each with `thread_count` threads.
    """
    min_rows = max(1, ceil(2 * _estimate_side_bytes(join.left) / max_tile_bytes))
    min_columns = max(1, ceil(2 * _estimate_side_bytes(join.right, thread_count) / max_tile_bytes))
    tile_count = max(min_rows * min_columns, min_tiles or min(core_count, ceil(join.pair_count / MIN_PAIRS_PER_TILE)))
    if tile_count > core_count and not min_tiles:
        # Tiles have equal sizes, so a multiple of core_count leaves no core idle in the last wave.
        tile_count = core_count * ceil(tile_count / core_count)
    grids = (Grid(max(min_rows, ceil(tile_count / columns)), columns) for columns in range(min_columns, tile_count + 1))
    return min(grids, key=lambda grid: (ceil(grid.tile_count / core_count), grid.count_shuffled_rows(join)))
