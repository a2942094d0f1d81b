"""The distribution of history lengths, and the effect of an interaction cut on it."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate


@dataclass(frozen=True)
class CutEffect:
    """The sizes that result from one value of --interaction-cut. The field names are JSON keys of `estimate`."""

    cut: int
    users: int
    users_cut: int
    rows: int
    rows_cut: int
    # The rows of the self-join: the sum of the squared history lengths.
    pairs: int


@dataclass(frozen=True)
class HistoryLengths:
    """A histogram of history lengths."""

    users_by_length: Mapping[int, int]

    def filter_min_length(self, min_length: int) -> "HistoryLengths":
        """Return the histogram without the histories that are shorter than `min_length`."""
        return HistoryLengths({length: users for length, users in self.users_by_length.items() if length >= min_length})

    def compute_cut_effect(self, cut: int) -> CutEffect:
        """Return the sizes after each history is limited to `cut` rows. A `cut` of 0 retains all rows."""
        groups = [(length, min(length, cut or length), users) for length, users in self.users_by_length.items()]
        return CutEffect(
            cut=cut,
            users=sum(users for _, _, users in groups),
            users_cut=sum(users for length, retained, users in groups if retained < length),
            rows=sum(retained * users for _, retained, users in groups),
            rows_cut=sum((length - retained) * users for length, retained, users in groups),
            pairs=sum(retained * retained * users for _, retained, users in groups),
        )

    def find_max_cut(self, max_pairs: float) -> int:
        """Return the largest cut that gives at most `max_pairs` pairs, or 0 if there is none."""
        cuts = range(1, max(self.users_by_length, default=0) + 1)
        return bisect_right(cuts, max_pairs, key=lambda cut: self.compute_cut_effect(cut).pairs)

    def get_percentile(self, percent: float) -> int:
        """Return the smallest length that at least `percent` percent of the histories do not exceed."""
        lengths = sorted(self.users_by_length)
        totals = list(accumulate(self.users_by_length[length] for length in lengths))
        matches = (length for length, total in zip(lengths, totals, strict=True) if total * 100 >= totals[-1] * percent)
        return next(matches, 0)
