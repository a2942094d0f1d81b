"""The merged and keyed input from which a model is fitted and histories are scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from sqlglot import exp

from ssnm_sql.config.model import DEFAULT_TREND_HALF_LIFE
from ssnm_sql.engines.data import Column
from ssnm_sql.model.keys import Keys
from ssnm_sql.run_statistics import InteractionStatistics, ReadStatistics
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import union_all


@dataclass(frozen=True)
class Interactions:
    """The rows of interactions.sql, and the related tables that the options require. In a dry run, all counts are 0."""

    rows: Rows
    keys: Keys
    # The name of the source, for messages.
    label: str
    # The input column of each role.
    columns: Mapping[str, Column]
    has_dates: bool
    # The time from which --half-life measures ages.
    reference_time: float
    read_statistics: ReadStatistics
    statistics: InteractionStatistics
    max_history_size: int
    min_value: float
    max_value: float
    # Under --min-rating: `rows` before the low ratings were set to NULL.
    unmasked_rows: Rows | None = None
    # Under --action-col.
    auxiliary_events: Rows | None = None
    auxiliary_actions: Sequence[str] = ()
    # Under --negative-action.
    rejected_pairs: Rows | None = None
    # If repurchases are scored.
    purchase_counts: Rows | None = None
    # Under --basket-col: the interactions with baskets as users. Only those have `basket_customers`.
    baskets: "Interactions | None" = None
    basket_customers: Rows | None = None

    @property
    def users(self) -> exp.Table:
        return self.keys["user"]

    @property
    def items(self) -> exp.Table:
        return self.keys["item"]

    @property
    def has_times(self) -> bool:
        return "time" in self.columns

    def estimate_key_count(self, role: str) -> int:
        """Return the number of users or items, depending on `role`, and at least 1."""
        return self.statistics.get_id_count(role) or 1

    def include_low_ratings(self) -> "Interactions":
        """Return the interactions with every rating, for measures on values and for rating prediction."""
        return replace(self, rows=self.unmasked_rows, unmasked_rows=None) if self.unmasked_rows else self

    def select_all_pairs(self) -> Rows:
        """Return the (user_key, item_key) pairs of every action, with duplicates."""
        if self.auxiliary_events is None:
            return self.rows
        return union_all(self.rows, self.auxiliary_events, "user_key", "item_key")

    def build_popularity(self, half_life: timedelta = DEFAULT_TREND_HALF_LIFE) -> Query:
        """Return each item's user count, and its demand and trend under `half_life`."""
        return Query("popularity", interactions=self.rows, half_life_seconds=half_life.total_seconds())
