"""The typed statistics of a run, and their conversion to and from the flat `counts` object of its JSON record.

A field is named like its JSON key unless `declare_json_key` says otherwise. A field that is None has no key.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

DROPPED_PREFIX = "dropped_"


def declare_json_key(key: str, default: Any = None) -> Any:
    """Declare a field with this `default` that is called `key` in JSON."""
    return field(default=default, metadata={"json_key": key})


@dataclass(frozen=True, kw_only=True)
class Statistics:
    """A group of statistics that one stage produces."""

    @classmethod
    def _get_json_keys(cls) -> dict[str, str]:
        return {member.name: member.metadata.get("json_key", member.name) for member in fields(cls)}

    @classmethod
    def from_counts(cls, counts: Mapping[str, Any]) -> Self:
        """Return this group's values in `counts`. A missing key gives the field's default."""
        return cls(**{name: counts[key] for name, key in cls._get_json_keys().items() if key in counts})

    def to_counts(self) -> dict[str, Any]:
        """Return the fields that are not None, by JSON key."""
        values = {key: getattr(self, name) for name, key in self._get_json_keys().items()}
        return {key: value for key, value in values.items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class ReadStatistics(Statistics):
    """What happened to the rows of the input."""

    rows_read: int = 0
    rows_dropped: int = 0
    # By reason. In JSON, each is a key of its own: dropped_<reason>.
    dropped: Mapping[str, int] = field(default_factory=dict)
    rows_kept: int = 0
    zero_values: int = 0
    negative_values: int = 0
    guest_rows: int = 0
    rows_without_time: int = 0
    outlier_time_rows: int = 0
    # In epoch seconds, or as sequence numbers.
    oldest_time: int | None = None
    newest_time: int | None = None
    # Remarks for the summary, by label.
    notes: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def from_counts(cls, counts: Mapping[str, Any]) -> Self:
        dropped = {key.removeprefix(DROPPED_PREFIX): counts[key] for key in counts if key.startswith(DROPPED_PREFIX)}
        return super().from_counts({**counts, "dropped": dropped})

    def to_counts(self) -> dict[str, Any]:
        counts = super().to_counts()
        return counts | {DROPPED_PREFIX + reason: count for reason, count in counts.pop("dropped").items()}


@dataclass(frozen=True, kw_only=True)
class InteractionStatistics(Statistics):
    """The interactions that remain after repeated events are merged."""

    rows_merged: int = 0
    interactions: int = 0
    interactions_not_positive: int = 0
    users: int = 0
    items: int = 0
    # The effective --min-rating, and the number of positive ratings below it.
    min_rating: float | None = None
    low_ratings: int | None = None
    baskets: int | None = None
    auxiliary_rows: int | None = declare_json_key("rows_of_other_actions")
    # The row count of each --negative-action.
    negative_actions: Mapping[str, int] | None = None

    def get_id_count(self, role: str) -> int:
        """Return the number of distinct ids of `role`, which is "user" or "item"."""
        return self.users if role == "user" else self.items


@dataclass(frozen=True, kw_only=True)
class RuleStatistics(Statistics):
    """How the sources of --items and --exclude match the input."""

    catalog_items: int | None = declare_json_key("showable_listed")
    known_catalog_items: int | None = declare_json_key("showable_matched")
    eligible_items: int | None = declare_json_key("showable_shown")
    items_id_column: str | None = None
    # The --items of the model's run, if `recommend` inherited it.
    inherited_items_source: str | None = declare_json_key("showable_as_in_run")
    excluded_pairs: int | None = declare_json_key("excluded_listed")
    known_excluded_pairs: int | None = declare_json_key("excluded_matched")


@dataclass(frozen=True, kw_only=True)
class SimilarityStatistics(Statistics):
    """The interaction cut, the self-join and the neighbor lists."""

    histories_too_short: int = 0
    histories_cut: int = 0
    rows_cut: int = 0
    # The compared items or users that have no row left after the cut.
    emptied_by_cut: int = 0
    pairs: int = 0
    pairs_across_actions: int | None = None
    plan: str = declare_json_key("similarity_plan", "")
    blocks: int = declare_json_key("similarity_blocks", 1)
    plan_reason: str = declare_json_key("similarity_plan_reason", "")
    # One of these two is set, depending on --based-on.
    items_with_neighbors: int | None = None
    users_with_neighbors: int | None = None
    neighbors: int = 0
    neighbors_on_one_user: int = 0
    undefined_scores: int = 0
    fallback_neighbors: int | None = None
    items_on_fallback_alone: int | None = None


@dataclass(frozen=True, kw_only=True)
class ModelStatistics(Statistics):
    """Fitted values that the summary shows."""

    # The half-life of the stored demand and trend. None if the input has no dates.
    trend_days: float | None = None
    # By auxiliary action. 0 for an action that is not predictive.
    action_weights: Mapping[str, float] | None = None


@dataclass(frozen=True, kw_only=True)
class RecommendationStatistics(Statistics):
    """The users' lists."""

    # None if no join ran, as under --only-seen.
    plan: str | None = declare_json_key("recommendation_plan")
    blocks: int | None = declare_json_key("recommendation_blocks")
    plan_reason: str | None = declare_json_key("recommendation_plan_reason")
    recommendations: int = 0
    users_covered: int = 0
    backfilled: int | None = None
    users_with_personal: int | None = None
    # The users of --users, and those of them who have interactions.
    target_users: int | None = declare_json_key("audience")
    known_target_users: int | None = declare_json_key("audience_matched")


@dataclass(frozen=True, kw_only=True)
class PredictionStatistics(Statistics):
    """The pairs of `predict`."""

    requested_pairs: int | None = declare_json_key("pairs_asked")
    pairs_with_known_user: int | None = None
    pairs_with_known_item: int | None = None
    predictions: int = 0
    predictions_from_neighbors: int = 0


@dataclass(frozen=True, kw_only=True)
class AuditStatistics(Statistics):
    """Values that a run passes on to the audits of the next run."""

    # Set by a run with --top-n 0: the users_covered of the last run that made recommendations.
    earlier_users_covered: int | None = None


@dataclass(frozen=True)
class RunStatistics:
    """All statistics of a run. A group is None if the command does not have that stage."""

    read: ReadStatistics
    interactions: InteractionStatistics
    rules: RuleStatistics
    similarity: SimilarityStatistics | None
    model: ModelStatistics
    recommendations: RecommendationStatistics | None
    predictions: PredictionStatistics | None
    audit: AuditStatistics

    @classmethod
    def from_counts(cls, counts: Mapping[str, Any]) -> Self:
        """Parse the `counts` object of a run record."""
        return cls(
            read=ReadStatistics.from_counts(counts),
            interactions=InteractionStatistics.from_counts(counts),
            rules=RuleStatistics.from_counts(counts),
            similarity=SimilarityStatistics.from_counts(counts) if "pairs" in counts else None,
            model=ModelStatistics.from_counts(counts),
            recommendations=RecommendationStatistics.from_counts(counts) if "recommendations" in counts else None,
            predictions=PredictionStatistics.from_counts(counts) if "predictions" in counts else None,
            audit=AuditStatistics.from_counts(counts),
        )
