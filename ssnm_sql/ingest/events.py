"""Reads a source of interactions into events, and accounts for every row and file."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ssnm_sql.config.ingest import IngestOptions
from ssnm_sql.engines.data import Column
from ssnm_sql.errors import InputError
from ssnm_sql.ingest import notes
from ssnm_sql.ingest.actions import reject_unused_negative_actions
from ssnm_sql.ingest.columns import QUANTITY_NAMES, RequestedColumns, normalize_name
from ssnm_sql.ingest.delimited import TextOptions
from ssnm_sql.ingest.ids import ID_ROLES, normalize_ids, validate_id_encoding, validate_zero_fractions
from ssnm_sql.ingest.opening import locate_source, open_source
from ssnm_sql.ingest.parsed_input import ParsedInput, parse_rows
from ssnm_sql.ingest.parts import OpenSource
from ssnm_sql.ingest.row_status import DROP_REASONS, RowCounts
from ssnm_sql.ingest.row_validation import RowValidator, require_kept_rows
from ssnm_sql.ingest.times import TimeWindow, has_serial_dates, resolve_time_window
from ssnm_sql.run_statistics import ReadStatistics
from ssnm_sql.templating.query import Rows
from ssnm_sql.workspace import Workspace

OPTIONAL_ROLES = ("value", "time", "action", "basket")
# An action or a basket column is read only if it is named.
DETECTED_ROLES = ("value", "time")
# The user column of a source that has only baskets. Every user id is NULL.
ABSENT_USER_COLUMN = Column("(none)", "string")


@dataclass(frozen=True)
class Events:
    """The validated rows of a source."""

    # user_id, item_id, value, time, action, basket_id
    rows: Rows
    label: str
    # The source column of each role.
    columns: Mapping[str, Column]
    statistics: ReadStatistics
    # The effective --duplicates.
    duplicates: str
    until: float | None = None
    # False without times, and for sequence numbers.
    has_dates: bool = False

    @property
    def reference_time(self) -> float | None:
        """The value of --until, or else the newest time apart from outliers, in whole seconds. No event is later."""
        return self.until or self.statistics.newest_time


def read_events(
    workspace: Workspace,
    options: IngestOptions,
    source: Any,
    requiring_option: str | None = None,
    preferred: Mapping[str, str] | None = None,
) -> Events:
    """Read and validate `source` under `options`.

    `requiring_option` names an option outside `options` that requires times. `preferred` has column names by role,
    each of which is used if the source has it and no option names another column.
    """
    if options.target_action and not options.action_col and preferred is None:
        raise InputError("--target-action needs --action-col, the column that holds each row's action.")
    requiring_option = _find_option_requiring_times(options) or requiring_option
    requested = _build_requested_columns(options, preferred or {})

    with open_source(workspace, source, requested, TextOptions.from_settings(options), options.where) as opened:
        parsed, counts = _parse_source(workspace, opened, options, requiring_option)
        RowValidator(workspace, opened, options, parsed.window, counts).validate_rows()
        # Negative values already cancel the purchases that they refer to.
        if not any(group.negative_value_count for group in counts.kept_groups):
            reject_unused_negative_actions(workspace, opened)
        time_notes = notes.describe_times(workspace, opened, options, parsed.window)

    normalized = normalize_ids(workspace, parsed, counts)
    parsed, counts, rows = normalized.parsed, normalized.counts, normalized.parsed.select_events()
    if normalized.id_statistics is not None:
        require_kept_rows(counts, opened.label, options)
    listing = locate_source(workspace, source)
    validate_zero_fractions(workspace, normalized, opened.label, len(listing.paths) if listing else 0)
    validate_id_encoding(workspace, rows, opened, options.encoding)

    duplicates = _resolve_duplicates(options, parsed.columns.get("value"))
    summary_notes = (
        notes.describe_ids(opened, normalized.id_statistics)
        | notes.describe_actions(opened)
        | notes.describe_files(listing)
        | notes.describe_quantities(duplicates, options)
        | time_notes
        | notes.describe_placeholder(normalized.placeholder_id)
    )
    statistics = _build_statistics(parsed, counts, summary_notes)
    time_type = parsed.window.time_type
    return Events(
        rows=rows,
        label=opened.label,
        columns=parsed.columns,
        statistics=statistics,
        duplicates=duplicates,
        until=parsed.window.until,
        has_dates=time_type == "unknown" or (time_type == "dates" and statistics.newest_time is not None),
    )


def _find_option_requiring_times(options: IngestOptions) -> str | None:
    if options.since:
        return "--since"
    if options.until:
        return "--until"
    return "--duplicates last" if options.duplicates == "last" else None


def _build_requested_columns(options: IngestOptions, preferred: Mapping[str, str]) -> RequestedColumns:
    is_ignored = {"value": options.binary, "time": options.time_col == "none"}
    available_roles = [role for role in OPTIONAL_ROLES if not is_ignored.get(role)]
    explicit = {
        role: name for role in (*ID_ROLES, *available_roles) if (name := getattr(options, f"{role}_col")) is not None
    }
    optional_roles = [role for role in available_roles if role in (*DETECTED_ROLES, *explicit, *preferred)]
    return RequestedColumns(list(ID_ROLES), optional_roles, explicit, preferred)


def _parse_source(
    workspace: Workspace, source: OpenSource, options: IngestOptions, requiring_option: str | None
) -> tuple[ParsedInput, RowCounts]:
    """Materialize the rows of `source` and resolve its time window. Rows are recounted only if the window changes."""
    columns = dict(source.columns) if "user" in source.columns else {"user": ABSENT_USER_COLUMN, **source.columns}
    if requiring_option and "time" not in columns:
        raise InputError(f"{requiring_option} needs times, and none were found in {source.label}. Use --time-col.")
    parsed = ParsedInput(workspace.materialize(parse_rows(source, options)), columns, TimeWindow())
    counts = parsed.count_rows(workspace)
    workspace.engine.set_expected_rows(counts.total_count)
    if "time" not in columns:
        return parsed, counts
    if has_serial_dates(counts.kept_groups, columns["time"].name):
        parsed = replace(parsed, window=TimeWindow(has_serial_dates=True))
        counts = parsed.count_rows(workspace)
    window = resolve_time_window(counts.kept_groups, options, source.label, requiring_option)
    window = replace(window, has_serial_dates=parsed.window.has_serial_dates)
    if window != parsed.window:
        parsed = replace(parsed, window=window)
        counts = parsed.count_rows(workspace)
    return parsed, counts


def _resolve_duplicates(options: IngestOptions, value_column: Column | None) -> str:
    """Return --duplicates. The default is `sum` if `value_column` is named like a quantity, and otherwise `max`."""
    is_quantity = value_column is not None and normalize_name(value_column.name) in QUANTITY_NAMES
    return options.duplicates or ("sum" if is_quantity else "max")


def _build_statistics(parsed: ParsedInput, counts: RowCounts, summary_notes: Mapping[str, str]) -> ReadStatistics:
    kept_groups = counts.kept_groups
    timed_groups = [group for group in kept_groups if group.timed_count]
    timed_count = sum(group.timed_count for group in timed_groups)
    max_time = math.inf if parsed.window.max_time is None else parsed.window.max_time
    capped_times = [int(min(time, max_time)) for group in timed_groups for time in (group.min_time, group.max_time)]
    return ReadStatistics(
        rows_read=counts.total_count,
        rows_dropped=counts.total_count - counts.kept_count,
        dropped={reason: counts.get_count(reason) for reason in DROP_REASONS},
        rows_kept=counts.kept_count,
        zero_values=sum(group.zero_value_count for group in kept_groups),
        negative_values=sum(group.negative_value_count for group in kept_groups),
        guest_rows=sum(group.guest_count for group in kept_groups),
        rows_without_time=counts.kept_count - timed_count if "time" in parsed.columns else 0,
        outlier_time_rows=sum(group.timed_count for group in timed_groups if group.min_time > max_time),
        oldest_time=min(capped_times, default=None),
        newest_time=max(capped_times, default=None),
        notes=summary_notes,
    )
