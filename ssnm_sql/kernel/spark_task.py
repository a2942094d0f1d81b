"""The function that Spark runs on each partition of tile_rows.sql."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ssnm_sql.kernel.program import DOUBLE_OUTPUTS, INTEGER_OUTPUTS, Program
from ssnm_sql.kernel.tile import Array, InputRows, compute_lists

OUTPUT_SCHEMA = ", ".join(
    [*(f"{name} int" for name in INTEGER_OUTPUTS), *(f"{name} double" for name in DOUBLE_OUTPUTS)]
)


@dataclass(frozen=True)
class TileTask:
    """Runs `program` on each tile of a partition. It is stateless, so Spark can retry it."""

    program: Program

    def __call__(self, batches: Iterator[Any]) -> Iterator[Any]:
        """Yield the lists for the input rows in `batches`. Both are Arrow record batches."""
        import pyarrow

        value_counts = self.program.value_counts
        # By tile and input index: the columns of each batch.
        chunks: dict[tuple[int, int], list[list[Array]]] = defaultdict(list)
        for batch in batches:
            tiles, input_indexes, *columns = (column.to_numpy() for column in batch.columns)
            for tile in np.unique(tiles).tolist():
                for index, value_count in enumerate(value_counts):
                    is_selected = (tiles == tile) & (input_indexes == index)
                    chunks[tile, index].append([column[is_selected] for column in columns[: 2 + value_count]])
        for tile in {tile for tile, _ in chunks}:
            inputs = [_concatenate_chunks(chunks.pop((tile, index))) for index in range(len(value_counts))]
            for lists in compute_lists(self.program, inputs, thread_count=1):
                yield pyarrow.RecordBatch.from_pydict(lists)


def _concatenate_chunks(chunks: Sequence[Sequence[Array]]) -> InputRows:
    keys, join_keys, *values = (np.concatenate(column) for column in zip(*chunks, strict=True))
    return InputRows(keys, join_keys, values)
