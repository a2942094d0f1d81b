"""Compares the sources of --exclude, --items and --users with those of the published run."""

from collections.abc import Iterator
from typing import NamedTuple

from ssnm_sql.audits.violation import Violation
from ssnm_sql.store.record import RunRecord


class SourceCount(NamedTuple):
    """One compared count of a rule source. `value` is None if the run did not use the source."""

    description: str
    value: int | None
    # Whether it counts only the rows that match the input.
    is_matched: bool = False


def check_rule_sources(
    previous: RunRecord, current: RunRecord, max_drop: float, *, is_new_batch: bool
) -> Iterator[Violation]:
    """Yield a violation for each source of both `previous` and `current` that shrank by more than `max_drop`."""
    previous_counts = _get_source_counts(previous)
    for option, current_counts in _get_source_counts(current).items():
        for previous_count, count in zip(previous_counts[option], current_counts, strict=True):
            if previous_count.value is None or count.value is None:
                continue
            # --exclude and --users may be specific to a `recommend` batch, so only an empty source is a violation.
            if is_new_batch and option != "--items" and (count.value or count.is_matched):
                continue
            if count.value < previous_count.value * (1 - max_drop):
                change = f"fell from {previous_count.value:,} to {count.value:,}, by more than --max-drop"
                yield Violation("complete_rules", f"The {count.description} in {option} {change}.")
                break


def _get_source_counts(record: RunRecord) -> dict[str, list[SourceCount]]:
    rules, lists = record.statistics.rules, record.statistics.recommendations
    return {
        "--exclude": [
            SourceCount("pairs", rules.excluded_pairs),
            SourceCount("pairs with known ids", rules.known_excluded_pairs, is_matched=True),
        ],
        "--items": [
            SourceCount("known items", rules.known_catalog_items, is_matched=True),
            SourceCount("eligible items", rules.eligible_items, is_matched=True),
        ],
        "--users": [
            SourceCount("users", lists.target_users if lists else None),
            SourceCount("known users", lists.known_target_users if lists else None, is_matched=True),
        ],
    }
