# mypy: ignore-errors
# ruff: noqa: F821
"""The main loop of every kernel, which is Gustavson's row-wise sparse matrix product.

This text is loaded with the names of routines.py. The generated code follows it, defines STATE_WIDTH, accumulate_pair
and score_group, and compiles the loop.

Indexes are unsigned, because Numba tests every signed index for a negative value. The inner loops write
unconditionally and then advance a count, which is faster than a branch that the processor cannot predict.
"""

import math  # noqa: F401 (the generated code uses it)
import sys

import numpy as np

NULL_VALUE = -sys.float_info.max
# The number of groups that are scored between two checks for space in the entries.
CHUNK_SIZE = np.uint64(32)


def rank_rows(first_index, end_index, left, right, join_keys, scalars, buffers, k, keeps_undefined, output):
    """Write the lists of a range of left indexes to the columns in `output`. Return the row count."""
    left_offsets, left_joins, left_payload, left_slots = left
    right_offsets, right_indexes, right_payload, right_slots = right
    integers, doubles = output
    state, visited, entries = buffers
    sort_keys, tags, _ = entries
    row_count = np.uint64(0)
    for left_index in range(np.uint64(first_index), np.uint64(end_index)):
        # Aggregate the pairs in the rows of `state`, and list each of those rows once in `visited`.
        visited_count = np.uint64(0)
        for left_row in range(left_offsets[left_index], left_offsets[left_index + np.uint64(1)]):
            prefetch_joined_rows(left_joins, left_row, right_offsets, right_indexes, right_payload)
            join_index = left_joins[left_row]
            join_key = join_keys[join_index]
            for right_row in range(right_offsets[join_index], right_offsets[join_index + np.uint32(1)]):
                right_index = right_indexes[right_row]
                visited[visited_count] = right_index
                visited_count += accumulate_pair(
                    state, left_index, right_index, join_key, left_payload, left_row, right_payload, right_row,
                    left_slots, right_slots, scalars,
                )  # fmt: skip

        # Score those rows, a chunk at a time. An entry is retained only if it reaches the k-th best score so far.
        entry_count, undefined_count, min_sort_key = np.uint64(0), np.int64(0), NULL_VALUE
        for first_position in range(np.uint64(0), visited_count, CHUNK_SIZE):
            if entry_count + CHUNK_SIZE > len(tags):
                sort_ranks(entries, np.int64(entry_count), right_slots, k - 1, k)
                entry_count, min_sort_key = np.uint64(k), sort_keys[k - 1]
            for position in range(first_position, min(first_position + CHUNK_SIZE, visited_count)):
                right_index = visited[position]
                is_kept, sort_key, score, _, _ = score_group(
                    state, left_index, right_index, left_slots, right_slots, scalars
                )
                if is_kept and score == NULL_VALUE:
                    undefined_count += 1
                elif is_kept:
                    sort_keys[entry_count], tags[entry_count] = sort_key, right_index
                    entry_count += np.uint64(sort_key >= min_sort_key)

        # Only the best k entries need their other columns, so they are scored again.
        list_length = min(k, np.int64(entry_count))
        sort_ranks(entries, np.int64(entry_count), right_slots, np.int64(0), list_length)
        for rank_index in range(max(list_length, np.int64(keeps_undefined and undefined_count > 0))):
            right_key, score, detail, weight = 0.0, NULL_VALUE, NULL_VALUE, NULL_VALUE
            if list_length:
                right_index = np.uint32(tags[rank_index] & INDEX_MASK)
                right_key = right_slots[right_index, 0]
                _, _, score, detail, weight = score_group(
                    state, left_index, right_index, left_slots, right_slots, scalars
                )
            integers[0, row_count], integers[1, row_count] = left_slots[left_index, 0], right_key
            integers[2, row_count], integers[3, row_count] = rank_index + 1, undefined_count
            doubles[0, row_count], doubles[1, row_count], doubles[2, row_count] = score, detail, weight
            row_count += np.uint64(1)

        for position in range(visited_count):
            for column in range(STATE_WIDTH):
                state[visited[position], column] = 0.0
    return row_count
