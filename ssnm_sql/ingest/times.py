"""Infers from a whole time column whether it holds dates or sequence numbers, and which times are outliers."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from ssnm_sql.config.ingest import IngestOptions
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.columns import normalize_name
from ssnm_sql.ingest.row_status import RowGroup

SECONDS_PER_DAY = 86_400
# Pairs of (days, share): the newest times are invalid if they follow a longer gap and are at most that share of rows.
INVALID_GAP_LIMITS = ((5 * 365, 0.25), (150 * 365, 0.9))
# The newest rows are outliers if they are few, and follow a gap that the recent event rate does not explain.
MIN_OUTLIER_GAP_SECONDS = 2 * SECONDS_PER_DAY
# At most this share of all dated rows, and of the rows that the gap would have at the recent event rate.
MAX_OUTLIER_SHARE = 0.02
# At most this many rows or, if that is more, this share of all dated rows. Rows in the future are exempt.
MAX_OUTLIER_COUNT, MAX_LARGE_INPUT_OUTLIER_SHARE = 5, 0.001
# The recent event rate is measured over this many days with events.
RATE_DAY_COUNT = 30
# Exports write 0001-01-01 or 1970-01-01 for a missing time. A gap after such a placeholder is ignored.
MAX_PLACEHOLDER_TIME = 1e8
# Among sequence numbers, a value of this size is a date, and therefore invalid.
MIN_INVALID_SEQUENCE_NUMBER = 2e8
# The spreadsheet serial dates of 1990-01-01 and 2060-01-01. Other numbers are more likely a sequence.
MIN_SERIAL_DATE, MAX_SERIAL_DATE = 32_874, 58_441
DATE_COLUMN_NAME = re.compile("dat|day|time|at$|ts$|dt$")
OPTIONS_REQUIRING_DATES = ("--since", "--until", "--half-life", "--trend")


@dataclass(frozen=True)
class TimeWindow:
    """How windowed_rows.sql interprets and filters times. The defaults leave every row as it was parsed."""

    # A sequence has only an order. The type is unknown if the engine reads no rows, as under `render`.
    time_type: Literal["dates", "sequence", "unknown"] = "dates"
    # This time and all later ones are invalid.
    min_invalid_time: float | None = None
    since: float | None = None
    until: float | None = None
    # The value of --since if it is a duration. The query applies it if `since` could not be computed.
    duration_seconds: float | None = None
    # Whether a row with an unusable time is invalid.
    validates_time: bool = False
    # Whether a row without a time only marks its item as seen.
    requires_time: bool = False
    # Whether small numbers are spreadsheet serial dates.
    has_serial_dates: bool = False
    # The reference time, if there are outliers after it. events.sql caps them.
    max_time: float | None = None


def has_serial_dates(groups: Sequence[RowGroup], column_name: str) -> bool:
    """Return whether most times of `groups`, from column `column_name`, are spreadsheet serial dates such as 45355."""
    number_groups = _select_number_groups(groups)
    if not number_groups or not DATE_COLUMN_NAME.search(normalize_name(column_name)):
        return False
    return sum(group.small_number_count for group in number_groups) >= _count_dated_rows(groups) and all(
        group.min_small_number >= MIN_SERIAL_DATE and group.max_small_number <= MAX_SERIAL_DATE
        for group in number_groups
    )


def resolve_time_window(
    groups: Sequence[RowGroup], options: IngestOptions, label: str, requiring_option: str | None
) -> TimeWindow:
    """Return the window for the kept row `groups` of the source named `label`, under --since and --until of `options`.

    `requiring_option` names an option that requires times, if one is set.
    """
    number_groups, dated_count = _select_number_groups(groups), _count_dated_rows(groups)
    window, reference_time = TimeWindow("unknown"), None
    if number_groups and sum(group.small_number_count for group in number_groups) >= dated_count:
        _validate_sequence_numbers(number_groups, label, requiring_option)
        window = TimeWindow("sequence", min_invalid_time=MIN_INVALID_SEQUENCE_NUMBER)
    elif groups:
        reference_time, window = _find_reference_time([group for group in groups if group.timed_count])
    if window != TimeWindow() or dated_count < sum(group.row_count for group in groups):
        window = replace(window, validates_time=True, requires_time=bool(requiring_option))
    return _apply_bounds(window, options, reference_time)


def _select_number_groups(groups: Sequence[RowGroup]) -> list[RowGroup]:
    """Return the groups whose time fields are small numbers that were not parsed as dates."""
    return [group for group in groups if group.small_number_count and not group.timed_count]


def _count_dated_rows(groups: Sequence[RowGroup]) -> int:
    return sum(group.timed_count for group in groups)


def _apply_bounds(window: TimeWindow, options: IngestOptions, reference_time: float | None) -> TimeWindow:
    """Return `window` with --since and --until. A duration ends at --until, or else at `reference_time`."""
    since = options.since.timestamp() if isinstance(options.since, datetime) else None
    until = options.until.timestamp() if isinstance(options.until, datetime) else None
    duration_seconds = options.since.total_seconds() if isinstance(options.since, timedelta) else None
    if duration_seconds and window.time_type == "sequence":
        raise InputError("A duration for --since needs dates, but the times are sequence numbers. Check --time-col.")
    if duration_seconds and (end_time := until or reference_time):
        since = end_time - duration_seconds
    return replace(window, since=since, until=until, duration_seconds=duration_seconds)


def _find_reference_time(dated_groups: Sequence[RowGroup]) -> tuple[float | None, TimeWindow]:
    """Return the newest time that is neither an outlier nor invalid, and the window that handles the later times."""
    groups = sorted(dated_groups, key=lambda group: group.min_time)
    dated_count = _count_dated_rows(groups)
    max_outlier_count = min(
        MAX_OUTLIER_SHARE * dated_count, max(MAX_OUTLIER_COUNT, MAX_LARGE_INPUT_OUTLIER_SHARE * dated_count)
    )
    newest_time: float | None = None
    remaining_count = dated_count
    for index, group in enumerate(groups):
        gap_seconds = group.min_time - newest_time if newest_time and newest_time > MAX_PLACEHOLDER_TIME else 0
        is_in_future = group.min_time > time.time() + MIN_OUTLIER_GAP_SECONDS
        max_count = MAX_OUTLIER_SHARE * dated_count if is_in_future else max_outlier_count
        if gap_seconds > MIN_OUTLIER_GAP_SECONDS and remaining_count <= max_count:
            expected_count = gap_seconds * _compute_event_rate(groups[max(0, index - RATE_DAY_COUNT) : index])
            if remaining_count <= MAX_OUTLIER_SHARE * expected_count:
                return newest_time, TimeWindow(max_time=newest_time)
        for min_gap_days, max_share in INVALID_GAP_LIMITS:
            if gap_seconds > min_gap_days * SECONDS_PER_DAY and remaining_count <= max_share * dated_count:
                return newest_time, TimeWindow(min_invalid_time=group.min_time)
        newest_time = max(newest_time or group.max_time, group.max_time)
        remaining_count -= group.timed_count
    return newest_time, TimeWindow()


def _compute_event_rate(groups: Sequence[RowGroup]) -> float:
    """Return the rows per second of the consecutive `groups`, ignoring placeholder dates."""
    groups = [group for group in groups if group.max_time > MAX_PLACEHOLDER_TIME]
    return _count_dated_rows(groups) / max(SECONDS_PER_DAY, groups[-1].max_time - groups[0].min_time)


def _validate_sequence_numbers(groups: Sequence[RowGroup], label: str, requiring_option: str | None) -> None:
    """Raise InputError if the numbers of `groups` look like ddMMyyyy dates, or `requiring_option` needs dates."""
    min_number = min(group.min_small_number for group in groups)
    max_number = max(group.max_small_number for group in groups)
    if all(1e6 < number < 32e6 and 1970 <= number % 10_000 <= 2060 for number in (min_number, max_number)):
        raise InputError(
            f"The times of {label}, such as {min_number:08.0f}, look like dates that end in their year. Export them "
            "as ISO dates or, for text, pass --time-format ddMMyyyy or MMddyyyy. --time-col none ignores them."
        )
    if requiring_option in OPTIONS_REQUIRING_DATES and max_number <= MAX_SERIAL_DATE:
        raise InputError(
            f"{requiring_option} needs dates, but the times of {label}, such as {min_number:g}, look like sequence "
            "numbers or day numbers. Export them as ISO dates or epoch seconds."
        )
