"""Runs a kernel on one tile of a join, whose inputs are NumPy arrays."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, pairwise
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssnm_sql.kernel.loading import load_kernel
from ssnm_sql.kernel.program import (
    DOUBLE_OUTPUTS,
    INTEGER_OUTPUTS,
    MISSING_VALUE,
    NULL_VALUE,
    KernelError,
    Program,
    Side,
)

Array = NDArray[Any]
Batch = dict[str, Array]

# A block is one call of the kernel, which cannot be interrupted. This much work takes about 0.1 s.
PAIRS_PER_BLOCK = 10_000_000
# An output row counts as this many pairs, which limits a block to 100,000 rows.
PAIRS_PER_OUTPUT_ROW = 100
# The size of an output batch. At most two batches are in memory.
BATCH_BLOCKS_PER_THREAD = 2
# Keys are encoded by array index instead of by sorting if their range is at most this multiple of their number.
MAX_RANGE_PER_KEY = 4
# A list's entries are reduced to the best k when they reach about this multiple of k.
ENTRIES_PER_RANK = 3


@dataclass(frozen=True)
class InputRows:
    """The columns of kernel_input.sql for one side or one lookup."""

    keys: Array
    join_keys: Array
    values: Sequence[Array]


def create_empty_batch(row_count: int = 0) -> tuple[Array, Array]:
    """Return uninitialized arrays for INTEGER_OUTPUTS and DOUBLE_OUTPUTS, each with `row_count` entries per output."""
    return np.empty((len(INTEGER_OUTPUTS), row_count), np.int32), np.empty((len(DOUBLE_OUTPUTS), row_count))


def name_columns(integers: Array, doubles: Array) -> Batch:
    """Return the rows of `integers` and `doubles` by output name."""
    return dict(zip((*INTEGER_OUTPUTS, *DOUBLE_OUTPUTS), (*integers, *doubles), strict=True))


def compute_lists(program: Program, inputs: list[InputRows], thread_count: int) -> Iterator[Batch]:
    """Yield the top-k lists of a tile. `inputs` are its left side, right side and lookups, and the list is emptied."""
    if not (len(inputs[0].keys) and len(inputs[1].keys)):
        return
    pool = ThreadPoolExecutor(thread_count)
    try:
        tile = _Tile(program, inputs, pool)
        inputs.clear()
        blocks, step = tile.split_into_blocks(), BATCH_BLOCKS_PER_THREAD * thread_count
        batches = (pool.map(tile.rank_block, blocks[start : start + step]) for start in range(0, len(blocks), step))
        # `pairwise` submits the next batch, so the threads stay busy while the caller consumes this one.
        for outputs, _ in pairwise(chain(batches, [iter(())])):
            integers, doubles = zip(*outputs, strict=True)
            yield name_columns(np.concatenate(integers, axis=1), np.concatenate(doubles, axis=1))
    finally:
        pool.shutdown(cancel_futures=True)


class _Tile:
    """Both sides in compressed sparse row format: the left side by its key, and the right side by the join key."""

    def __init__(self, program: Program, inputs: Sequence[InputRows], pool: Executor) -> None:
        self.program = program
        left, right, *lookups = inputs
        encodings = pool.map(
            lambda columns: _encode_keys(*columns), [(left.join_keys, right.join_keys), (left.keys,), (right.keys,)]
        )
        self.kernel = load_kernel(program)
        (join_keys, (left_joins, right_joins)), (left_keys, (left_indexes,)), (right_keys, (right_indexes,)) = encodings
        left_rows = pool.submit(_group_rows, self.kernel, left_indexes, len(left_keys), left_joins, left.values)
        # With the frequent right keys first, most accesses to the aggregates hit the processor's cache.
        right_order = np.argsort(-np.bincount(right_indexes), kind="stable")
        right_indexes = np.argsort(right_order).astype(np.uint32)[right_indexes]
        right_rows = pool.submit(_group_rows, self.kernel, right_joins, len(join_keys), right_indexes, right.values)
        self.join_keys = join_keys.astype(np.float64)
        self.left = (*left_rows.result(), _build_slots(program, "left", left_keys, lookups))
        self.right = (*right_rows.result(), _build_slots(program, "right", right_keys, lookups)[right_order])
        self.right_count = len(right_keys)
        self.list_length = min(program.k, self.right_count)
        self.pair_counts = np.zeros(len(left_keys), np.uint64)
        self.kernel.count_pairs(self.left[0], self.left[1], self.right[0], self.pair_counts)
        self.max_row_counts = np.minimum(self.pair_counts.astype(np.int64), self.list_length)
        self._thread_state = threading.local()

    def split_into_blocks(self) -> list[tuple[int, int]]:
        """Return ranges of left indexes that need about the same time."""
        costs = self.pair_counts.astype(np.int64) + PAIRS_PER_OUTPUT_ROW * self.max_row_counts
        block_numbers = (np.cumsum(costs) - costs) // PAIRS_PER_BLOCK
        return list(pairwise([0, *(np.flatnonzero(np.diff(block_numbers)) + 1).tolist(), len(costs)]))

    def rank_block(self, block: tuple[int, int]) -> tuple[Array, Array]:
        """Return the output columns for the left indexes in the range `block`."""
        integers, doubles = create_empty_batch(int(self.max_row_counts[slice(*block)].sum()))
        scalars, buffers = np.array(self.program.scalars, np.float64), self._get_buffers()
        row_count = self.kernel.rank_rows(
            *block, self.left, self.right, self.join_keys, scalars, buffers, self.list_length,
            self.program.keeps_undefined, (integers, doubles),
        )  # fmt: skip
        return integers[:, :row_count], doubles[:, :row_count]

    def _get_buffers(self) -> Any:
        """Return the calling thread's aggregate state, list of visited rows, and entries (see routines.py)."""
        if not hasattr(self._thread_state, "buffers"):
            capacity = ENTRIES_PER_RANK * self.list_length + int(self.kernel.CHUNK_SIZE)
            entries = np.empty(capacity), np.empty(capacity, np.int64), np.empty(capacity, np.int64)
            state = np.zeros((self.right_count, self.kernel.STATE_WIDTH))
            self._thread_state.buffers = state, np.empty(self.right_count + 1, np.uint32), entries
        return self._thread_state.buffers


def _encode_keys(*columns: Array) -> tuple[Array, list[Array]]:
    """Return the sorted distinct keys of `columns`, and each column as indexes into them."""
    min_key, max_key = min(int(column.min()) for column in columns), max(int(column.max()) for column in columns)
    if max_key - min_key > MAX_RANGE_PER_KEY * sum(map(len, columns)):
        keys = np.unique(np.concatenate(columns))
        return keys, [np.searchsorted(keys, column).astype(np.uint32) for column in columns]
    offsets = [np.subtract(column, min_key, dtype=np.intp) for column in columns]
    is_present = np.zeros(max_key - min_key + 1, np.bool_)
    for column in offsets:
        is_present[column] = True
    indexes = np.cumsum(is_present, dtype=np.uint32) - np.uint32(1)
    return np.flatnonzero(is_present) + min_key, [indexes[column] for column in offsets]


def _group_rows(
    kernel: ModuleType, groups: Array, group_count: int, entries: Array, values: Sequence[Array]
) -> tuple[Array, Array, Array]:
    """Sort `entries` and `values` by `groups`. Return the offset of each group, the entries and the values."""
    offsets, positions = np.zeros(group_count + 2, np.uint64), np.empty(len(groups), np.intp)
    kernel.sort_by_group(groups, offsets, positions)
    sorted_entries, payload = np.empty_like(entries), np.empty((len(groups), len(values)))
    sorted_entries[positions] = entries
    for index, column in enumerate(values):
        if (column == NULL_VALUE).any():
            raise KernelError("a column of the joined rows contains NULL")
        payload[:, index][positions] = column
    return offsets, sorted_entries, payload


def _build_slots(program: Program, side: Side, keys: Array, lookups: Sequence[InputRows]) -> Array:
    """Return an array with a row for each of the sorted `keys` of `side`: the key, and the columns of its lookups."""
    side_lookups = [pair for pair in zip(program.lookups, lookups, strict=True) if pair[0].side == side]
    slots = np.full((len(keys), 1 + sum(len(layout.slots) for layout, _ in side_lookups)), MISSING_VALUE)
    slots[:, 0] = keys
    for layout, rows in side_lookups:
        indexes = np.minimum(np.searchsorted(keys, rows.keys), len(keys) - 1)
        is_match = keys[indexes] == rows.keys
        if np.bincount(indexes[is_match], minlength=1).max() > 1:
            raise KernelError("a joined table has several rows for one key")
        for slot, column in zip(layout.slots, rows.values, strict=True):
            slots[indexes[is_match], slot] = column[is_match]
    return slots
