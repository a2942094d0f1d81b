"""What the compiler passes to the runtime: the source code of a kernel, and the layout of its inputs."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Literal

Side = Literal["left", "right"]

# The kernel stores every value as a double. These two represent NULL, and a key that a lookup has no row for.
NULL_VALUE = -sys.float_info.max
MISSING_VALUE = math.nextafter(NULL_VALUE, 0)
# The output of a kernel, which kernel_lists.sql reads.
INTEGER_OUTPUTS = ("left_key", "right_key", "rank", "undefined_count")
DOUBLE_OUTPUTS = ("score", "detail", "weight")


def read_source(file_name: str) -> str:
    """Return the text of a file of this package. Executors receive it as text, because Numba caches by file."""
    return files("ssnm_sql.kernel").joinpath(file_name).read_text(encoding="utf-8")


class KernelError(Exception):
    """The kernel cannot compute a join. The message is a clause that follows "because"."""


@dataclass(frozen=True)
class LookupLayout:
    """The destination of a lookup's columns in the array that has one row per key of `side`."""

    side: Side
    slots: Sequence[int]


@dataclass(frozen=True)
class Program:
    """A kernel with everything that it needs, except for the rows of its inputs."""

    source: str
    k: int
    # Whether a left key without any finite score gets a row.
    keeps_undefined: bool
    left_payload_count: int
    right_payload_count: int
    lookups: Sequence[LookupLayout]
    # The results of the query's scalar subqueries.
    scalars: Sequence[float]
    routines_source: str = field(default_factory=lambda: read_source("routines.py"))

    @property
    def value_counts(self) -> list[int]:
        """The number of value columns of each input: the left side, the right side, and then the lookups."""
        return [self.left_payload_count, self.right_payload_count, *(len(lookup.slots) for lookup in self.lookups)]
