"""The summary lines that describe the input and account for its rows."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from ssnm_sql.cli.printing import Line
from ssnm_sql.run_statistics import InteractionStatistics, ReadStatistics, RunStatistics

if TYPE_CHECKING:
    from ssnm_sql.store.record import RunRecord

EPOCH = datetime(1970, 1, 1)
DROP_REASONS = {
    "no_user": "without a user",
    "no_item": "without an item",
    "no_action": "without an action",
    "after_until": "at or after --until",
    "bad_value": "with an invalid value",
    "bad_time": "with an invalid time",
    "stray_time": "with an outlier timestamp",
    "long_id": "with an id that is too long",
    "rounded_id": "with a rounded id",
    "malformed": "malformed",
    "bad_encoding": "with an invalid encoding",
}
# These rows are part of `rows_dropped`, but they still mark their items as seen.
SEEN_ONLY_REASONS = {"before_since": "before --since", "no_time": "without a time", "no_value": "without a value"}
# The keys of `notes` are part of the JSON output, so unclear ones are replaced only for display.
NOTE_LABELS = {"such as": "example", "one user": "top user", "placeholder": "placeholder id"}


def format_column_lines(record: "RunRecord") -> Iterator[Line]:
    """Yield the lines for the input columns that `record` used, and its notes on them."""
    text = ", ".join(f"{role} = {name}" for role, name in record.columns.items())
    if "value" not in record.columns and not record.settings["binary"]:
        text += "; every row counts as 1 (no --value-col)"
    yield "Columns", text
    yield from format_note_lines(record.statistics.read)


def format_note_lines(read: ReadStatistics) -> Iterator[Line]:
    """Yield one line for each note in `read`."""
    for key, note in read.notes.items():
        yield f"  {NOTE_LABELS.get(key, key)}", note


def format_input_lines(statistics: RunStatistics) -> Iterator[Line]:
    """Yield the lines that lead from the rows read to the interactions in `statistics`."""
    read, merged = statistics.read, statistics.interactions
    yield "Rows read", f"{read.rows_read:,}"
    dropped_count, reasons = _summarize_reasons(read, DROP_REASONS)
    yield "  dropped", f"{dropped_count:,} ({reasons})" if dropped_count else "0"
    seen_only_count, reasons = _summarize_reasons(read, SEEN_ONLY_REASONS)
    if seen_only_count:
        yield "  seen only", f"{seen_only_count:,} ({reasons}); their items count as seen, but not as preferences"
    if read.guest_rows:
        yield "  guests", f"{read.guest_rows:,} rows have a basket but no user"
    yield "  duplicates", f"{merged.rows_merged:,} merged into a row with the same user and item"
    yield "Interactions", f"{merged.interactions:,} between {merged.users:,} users and {merged.items:,} items"
    if read.zero_values or read.negative_values:
        row_counts = f"{read.zero_values:,} input rows are 0 and {read.negative_values:,} are negative"
        yield "  not positive", f"{merged.interactions_not_positive:,} after merging ({row_counts})"
    yield from _format_time_lines(read)


def format_feedback_lines(interactions: InteractionStatistics) -> Iterator[Line]:
    """Yield the lines for the effective --min-rating and for --negative-action in `interactions`."""
    if interactions.min_rating is not None:
        effect = f"{interactions.low_ratings:,} lower ratings only mark their items as seen"
        yield "Min rating", f"{interactions.min_rating:g}; {effect} (--min-rating)"
    if interactions.negative_actions is not None:
        row_counts = ", ".join(f"{action} {count:,}" for action, count in interactions.negative_actions.items())
        yield "Negative rows", f"{row_counts} (--negative-action)"


def _summarize_reasons(read: ReadStatistics, descriptions: Mapping[str, str]) -> tuple[int, str]:
    """Return the number of rows dropped for the reasons in `descriptions`, and its breakdown as text."""
    row_counts = {text: read.dropped[reason] for reason, text in descriptions.items() if read.dropped.get(reason)}
    return sum(row_counts.values()), ", ".join(f"{count:,} {text}" for text, count in row_counts.items())


def _format_time_lines(read: ReadStatistics) -> Iterator[Line]:
    oldest, newest = read.oldest_time, read.newest_time
    # Smaller values are sequence numbers, and values outside these bounds do not fit a datetime.
    if oldest is not None and newest is not None and oldest > -6e10 and 1e8 <= abs(newest) < 2e11:
        yield "  time range", f"{EPOCH + timedelta(seconds=oldest)} to {EPOCH + timedelta(seconds=newest)} UTC"
    if read.outlier_time_rows:
        yield "  outliers", f"{read.outlier_time_rows:,} rows have an outlier timestamp, capped at the newest time"
    if read.rows_without_time:
        yield "  undated", f"{read.rows_without_time:,} rows have no time"
