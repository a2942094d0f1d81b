# mypy: ignore-errors
"""The compiled functions that do not depend on the query. They are compiled once, and shared by all kernels.

An entry is a candidate for a list: its sort key and its tag. The low bits of a tag are the candidate's right index, and
sort_ranks sets the high bits to its right key, which breaks ties.
"""

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

INDEX_BITS = 32
INDEX_MASK = 2**INDEX_BITS - 1
# In left rows.
PREFETCH_DISTANCE = 2
# Beyond this many consecutive rows, the processor prefetches by itself.
MAX_PREFETCHED_ROWS = 64
DOUBLES_PER_CACHE_LINE = 8

# The NumPy error model makes a division by 0 return a value. No function allocates, so none needs reference counting.
OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
compile_inline = numba.njit(forceinline=True, no_cpython_wrapper=True, **OPTIONS)


def compile_function(function):
    """Compile `function` on first use. Numba can cache the machine code only if its module has a file."""
    return numba.njit(cache="__file__" in function.__globals__, **OPTIONS)(function)


@intrinsic
def prefetch_row(_typing_context, array, index):
    """Start to load `array[index]` into the processor's cache. An `index` beyond the array has no effect."""

    def generate_code(context, builder, signature, arguments):
        view = context.make_array(signature.args[0])(context, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(view.strides, 0))
        address = cgutils.pointer_add(builder, view.data, offset, cgutils.voidptr_t)
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], function_type)
        # The flags select a read, all cache levels, and the data cache.
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return numba.void(array, numba.uint64), generate_code


@compile_inline
def prefetch_joined_rows(left_joins, left_row, right_offsets, right_indexes, right_payload):
    """Prefetch the right rows that the left rows after `left_row` join. The processor cannot predict where they are."""
    last_row = np.uint64(len(left_joins) - 1)
    prefetch_row(right_offsets, np.uint64(left_joins[min(left_row + np.uint64(2 * PREFETCH_DISTANCE), last_row)]))
    join_index = left_joins[min(left_row + np.uint64(PREFETCH_DISTANCE), last_row)]
    first_row = right_offsets[join_index]
    end_row = min(right_offsets[join_index + np.uint32(1)], first_row + np.uint64(MAX_PREFETCHED_ROWS))
    for right_row in range(first_row, end_row, np.uint64(DOUBLES_PER_CACHE_LINE)):
        prefetch_row(right_indexes, right_row)
        prefetch_row(right_payload, right_row)


@compile_function
def sort_by_group(groups, offsets, positions):
    """Fill `offsets`, which must be zeros, and the `positions` of the rows under a counting sort by `groups`."""
    for group in groups:
        offsets[group + np.uint32(2)] += np.uint64(1)
    for index in range(2, len(offsets)):
        offsets[index] += offsets[index - 1]
    for row in range(len(groups)):
        positions[row] = offsets[groups[row] + np.uint32(1)]
        offsets[groups[row] + np.uint32(1)] += np.uint64(1)


@compile_function
def count_pairs(left_offsets, left_joins, right_offsets, pair_counts):
    """Add the number of pairs of each left key to `pair_counts`."""
    for left_index in range(len(pair_counts)):
        for left_row in range(left_offsets[left_index], left_offsets[left_index + 1]):
            join_index = left_joins[left_row]
            pair_counts[left_index] += right_offsets[join_index + np.uint32(1)] - right_offsets[join_index]


@compile_inline
def partition_entries(sort_keys, tags, start, end):
    """Move the entries that rank before the middle one of a range to its start. Return that entry's new position."""
    middle, last = np.uint64((start + end) // 2), np.uint64(end - 1)
    pivot_key, pivot_tag = sort_keys[middle], tags[middle]
    sort_keys[middle], tags[middle] = sort_keys[last], tags[last]
    boundary = np.uint64(start)
    for position in range(np.uint64(start), last):
        sort_key, tag = sort_keys[position], tags[position]
        sort_keys[position], tags[position] = sort_keys[boundary], tags[boundary]
        sort_keys[boundary], tags[boundary] = sort_key, tag
        boundary += np.uint64((sort_key > pivot_key) | ((sort_key == pivot_key) & (tag < pivot_tag)))
    sort_keys[last], tags[last] = sort_keys[boundary], tags[boundary]
    sort_keys[boundary], tags[boundary] = pivot_key, pivot_tag
    return np.int64(boundary)


@compile_function
def sort_ranks(entries, entry_count, right_slots, first_position, end_position):
    """Reorder the first `entry_count` of `entries`, so that a range of positions has the entries of those ranks.

    This is a quicksort that skips the partitions outside of the range. The better entries precede the range.
    """
    sort_keys, tags, partition_ends = entries
    for position in range(entry_count):
        right_index = tags[position] & INDEX_MASK
        tags[position] = np.int64(right_slots[right_index, 0]) << INDEX_BITS | right_index
    start, depth = 0, 0
    partition_ends[0] = entry_count
    while start < end_position:
        end = partition_ends[depth]
        if end - start <= 1 or end <= first_position:
            start, depth = end + 1, depth - 1
        else:
            depth += 1
            partition_ends[depth] = partition_entries(sort_keys, tags, start, end)
