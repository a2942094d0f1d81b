"""The status codes of input rows, and the row counts by status."""

from collections.abc import Sequence
from dataclasses import dataclass

# Spark sizes its blocks of ids by the longest id.
MAX_ID_BYTES = 2048

# The status of a kept row records the decimal separator of its value, if it has one.
KEPT_STATUSES = ("decimal_point", "decimal_comma", "ambiguous_point", "ambiguous_comma", "valid")
# Each reason in the next two tuples is published as the JSON key dropped_<reason>.
FILTER_REASONS = ("no_user", "no_item", "no_action", "no_value", "no_time", "before_since", "after_until")
# These stop the run unless --max-bad-share allows them.
INVALID_REASONS = ("bad_value", "bad_time", "stray_time", "malformed", "long_id", "rounded_id", "bad_encoding")
DROP_REASONS = (*FILTER_REASONS, *INVALID_REASONS)
# A status takes one byte in the work table. A row is kept if its code is at most the code of "valid".
STATUS_CODES = {status: code for code, status in enumerate((*KEPT_STATUSES, *DROP_REASONS, "unclosed_quote"))}


@dataclass(frozen=True)
class RowGroup:
    """The input rows with one status on one day: a row of row_group_counts.sql."""

    status_code: int
    row_count: int
    guest_count: int
    zero_value_count: int
    negative_value_count: int
    # Rows whose item id is text that ends in `.0`.
    zero_fraction_item_count: int
    # Rows with a time. The bounds are 0 if there are none.
    timed_count: int
    min_time: float
    max_time: float
    # Rows whose time field is a nonzero number too small for an epoch time. The bounds are 0 if there are none.
    small_number_count: int
    min_small_number: float
    max_small_number: float


@dataclass(frozen=True)
class RowCounts:
    """The row groups of the whole input. There are none if the engine reads no rows, as under `render`."""

    groups: Sequence[RowGroup]

    @property
    def kept_groups(self) -> list[RowGroup]:
        """The groups whose rows are kept."""
        return [group for group in self.groups if group.status_code <= STATUS_CODES["valid"]]

    @property
    def total_count(self) -> int:
        """The number of input rows."""
        return sum(group.row_count for group in self.groups)

    @property
    def kept_count(self) -> int:
        """The number of kept rows."""
        return sum(group.row_count for group in self.kept_groups)

    @property
    def zero_fraction_item_count(self) -> int:
        """The number of kept rows whose item id is text that ends in `.0`."""
        return sum(group.zero_fraction_item_count for group in self.kept_groups)

    def get_count(self, status: str) -> int:
        """Return the number of rows with `status`, a key of STATUS_CODES."""
        return sum(group.row_count for group in self.groups if group.status_code == STATUS_CODES[status])
