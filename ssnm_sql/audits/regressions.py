"""Compares the input of a run with that of the published run."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime

from ssnm_sql.audits.overlap import Overlap
from ssnm_sql.audits.violation import Violation
from ssnm_sql.store.record import RunRecord

MAX_INTERACTION_DECREASE = 0.25
# As a share of the rows read.
MAX_DROPPED_SHARE_INCREASE = 0.1
# Rows outside --since and --until are dropped intentionally.
TIME_BOUND_REASONS = ("before_since", "after_until")


def is_new_batch(record: RunRecord, overlaps: Mapping[str, Overlap]) -> bool:
    """Return whether `record` is a `recommend` batch that, by `overlaps`, lacks most users of the previous batch."""
    users = overlaps.get("user")
    return record.command == "recommend" and not (users and users.retained_count * 2 >= users.published_count)


def check_input(previous: RunRecord, current: RunRecord, overlaps: Mapping[str, Overlap]) -> Iterator[Violation]:
    """Yield a violation for each regression of the input from `previous` to `current`, which have `overlaps`."""
    if not is_new_batch(current, overlaps):
        yield from _check_interaction_count(previous, current)
        yield from _check_dropped_share(previous, current)
    if current.command == "recommend":
        yield from _check_model_items(current, overlaps.get("item"))
    else:
        for role in ("user", "item"):
            yield from _check_known_ids(previous, current, role, overlaps.get(role))
        yield from _check_newest_time(previous, current)
    yield from _check_columns(previous, current)


def _check_interaction_count(previous: RunRecord, current: RunRecord) -> Iterator[Violation]:
    previous_count = previous.statistics.interactions.interactions
    current_count = current.statistics.interactions.interactions
    if current_count < previous_count * (1 - MAX_INTERACTION_DECREASE):
        yield Violation("enough_interactions", f"The interactions fell from {previous_count:,} to {current_count:,}.")


def _check_dropped_share(previous: RunRecord, current: RunRecord) -> Iterator[Violation]:
    previous_share, current_share = _compute_dropped_share(previous), _compute_dropped_share(current)
    if current_share > previous_share + MAX_DROPPED_SHARE_INCREASE:
        message = f"The share of rows dropped rose from {previous_share:.1%} to {current_share:.1%}."
        yield Violation("few_dropped_rows", message)


def _compute_dropped_share(record: RunRecord) -> float:
    statistics = record.statistics.read
    out_of_bounds_count = sum(statistics.dropped.get(reason, 0) for reason in TIME_BOUND_REASONS)
    return (statistics.rows_dropped - out_of_bounds_count) / statistics.rows_read


def _check_known_ids(
    previous: RunRecord, current: RunRecord, role: str, overlap: Overlap | None
) -> Iterator[Violation]:
    previous_count = previous.statistics.interactions.get_id_count(role)
    current_count = current.statistics.interactions.get_id_count(role)
    # The lists do not cover every id, so the overlap is relative to the smaller set.
    if overlap and overlap.retained_count * 2 < min(overlap.published_count, current_count):
        detail = (
            f"{overlap.retained_count:,} of the {overlap.published_count:,} published ones "
            f"are among this run's {current_count:,}"
        )
        yield Violation("known_ids", f"Most {role} ids are unknown: {detail}.")
    # Allow the id count to double if the event time range also doubled.
    elif current_count > 2 * previous_count and _get_duration(current) <= 2 * _get_duration(previous):
        detail = f"their number rose from {previous_count:,} to {current_count:,}"
        yield Violation("known_ids", f"Most {role} ids are unknown: {detail}.")


def _get_duration(record: RunRecord) -> int:
    statistics = record.statistics.read
    return (statistics.newest_time or 0) - (statistics.oldest_time or 0)


def _check_model_items(current: RunRecord, overlap: Overlap | None) -> Iterator[Violation]:
    item_count = current.statistics.interactions.items
    if overlap and overlap.retained_count * 2 < item_count:
        detail = f"{overlap.retained_count:,} of the {item_count:,} in these histories are in the model"
        yield Violation("known_ids", f"Most item ids are unknown: {detail}.")


def _check_columns(previous: RunRecord, current: RunRecord) -> Iterator[Violation]:
    for role, previous_name in previous.columns.items():
        current_name = current.columns.get(role, "")
        if current_name.lower() != previous_name.lower() and not _is_column_reassigned(previous, current, role):
            state = f"now {current_name!r}" if current_name else "gone"
            yield Violation("same_columns", f"The {role} column was '{previous_name}', and is {state}.")


def _is_column_reassigned(previous: RunRecord, current: RunRecord, role: str) -> bool:
    """Return whether an option that `previous` did not set selects or ignores the column of `role`."""
    if role == "value" and current.settings.get("binary"):
        return True
    return current.settings.get(f"{role}_col") not in (None, previous.settings.get(f"{role}_col"))


def _check_newest_time(previous: RunRecord, current: RunRecord) -> Iterator[Violation]:
    previous_time, current_time = previous.statistics.read.newest_time, current.statistics.read.newest_time
    if previous_time is None or "time" not in current.columns:
        return
    if current_time is None or current_time < previous_time:
        change = f"from {_format_timestamp(previous_time)} to {_format_timestamp(current_time)}"
        yield Violation("not_stale", f"The input is older: the time of its newest event changed {change}.")


def _format_timestamp(seconds: int | None) -> str:
    if seconds is None:
        return "no readable time"
    with suppress(OverflowError, ValueError, OSError):
        return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S}"
    return str(seconds)
