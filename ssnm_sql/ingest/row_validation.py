"""Rejects an input that has invalid rows, ambiguous numbers or no usable rows."""

import re
from dataclasses import dataclass

from ssnm_sql.config.ingest import IngestOptions
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.decoding import ENCODING_ADVICE
from ssnm_sql.ingest.parsed_input import apply_time_window, parse_rows
from ssnm_sql.ingest.parts import OpenSource
from ssnm_sql.ingest.row_status import DROP_REASONS, INVALID_REASONS, MAX_ID_BYTES, STATUS_CODES, RowCounts
from ssnm_sql.ingest.times import TimeWindow
from ssnm_sql.templating.query import Query
from ssnm_sql.workspace import Workspace

# The description and the remedy of each of INVALID_REASONS.
INVALID_ROW_MESSAGES = {
    "bad_value": ("a value that is not a number", "Fix them, or ignore values with --binary"),
    "bad_time": (
        "a time that cannot be read",
        "Set --time-format to a pattern such as 'd/M/yyyy H:mm', select another column or pass --time-col none",
    ),
    "stray_time": ("a time far beyond all the others", "Fix them, or exclude them with --until"),
    "malformed": ("more fields than columns, or a truncated end", "Fix them, or check --delimiter"),
    "long_id": (f"an id of over {MAX_ID_BYTES:,} bytes", "Fix them"),
    "rounded_id": ("an id that a spreadsheet has rounded", "Export that column as text"),
    "bad_encoding": ("an id that cannot be decoded", ENCODING_ADVICE.removesuffix(".")),
}
ZONE_ABBREVIATION = re.compile(r"\d:\d\d(?:\.\d+)? ?([A-Z]{3,5})'")


@dataclass(frozen=True)
class RowValidator:
    """Checks `counts`, the row counts of `source` under `window`. The source must be open, to fetch an example row."""

    workspace: Workspace
    source: OpenSource
    options: IngestOptions
    window: TimeWindow
    counts: RowCounts

    def validate_rows(self) -> None:
        """Raise InputError for an unclosed quote, too many invalid rows or an ambiguous decimal separator."""
        self._validate_quotes()
        self._validate_invalid_share()
        self._validate_decimal_separator()

    def _validate_quotes(self) -> None:
        # --max-bad-share does not apply, because the number of rows inside the quoted field is unknown.
        if self.counts.get_count("unclosed_quote"):
            raise InputError(
                f"{self.source.label} has an unclosed quote, or a line break in an id, in the row "
                f"{self._fetch_example('unclosed_quote')}. Fix that row, or pass --no-quotes if quotes are plain "
                "characters in this file. If the field is valid, pass --quotes."
            )

    def _validate_invalid_share(self) -> None:
        counts = self.counts
        if sum(map(counts.get_count, INVALID_REASONS)) <= self.options.max_bad_share * counts.total_count:
            return
        reason = max(INVALID_REASONS, key=counts.get_count)
        description, remedy = INVALID_ROW_MESSAGES[reason]
        example = self._fetch_example(reason)
        if reason == "bad_time" and (zone := ZONE_ABBREVIATION.search(example)):
            remedy = (
                f"If the zone abbreviation {zone[1]} is the cause, export the times in UTC or with an offset such as "
                f"+01:00: only unambiguous abbreviations are read. {remedy}"
            )
        raise InputError(
            f"{counts.get_count(reason):,} of {counts.total_count:,} rows of {self.source.label} have {description}, "
            f"such as {example}. {remedy}, or allow a share of invalid rows to be dropped with --max-bad-share."
        )

    def _validate_decimal_separator(self) -> None:
        """Reject values such as 1,234 and 1.234 unless the other values determine the decimal separator."""
        has_points = self.counts.get_count("decimal_point") > 0
        has_commas = self.counts.get_count("decimal_comma") > 0
        is_unresolved = {
            "ambiguous_comma": has_points or not has_commas,
            "ambiguous_point": has_commas or (self.source.has_semicolons and not has_points),
        }
        for status in is_unresolved:
            if is_unresolved[status] and self.counts.get_count(status):
                raise InputError(
                    f"In {self.source.label} the decimal separator is ambiguous, as in {self._fetch_example(status)}. "
                    "Pass --decimal . or --decimal ,"
                )

    def _fetch_example(self, status: str) -> str:
        """Return the fields of one row with `status`, as name='value' pairs."""
        rows = apply_time_window(parse_rows(self.source, self.options, include_fields=True), self.window)
        query = Query("first_matching_row", source=rows, column="status_code", value=STATUS_CODES[status])
        fields = self.workspace.fetch_row(query).get("field_texts", ())
        pairs = zip(self.source.columns.values(), fields, strict=False)
        return ", ".join(f"{column.name}={field or ''!r}" for column, field in pairs)


def require_kept_rows(counts: RowCounts, label: str, options: IngestOptions) -> None:
    """Raise InputError if the source named `label`, read under `options`, has no kept row in `counts`."""
    if counts.kept_count:
        return
    if not counts.total_count and options.where:
        raise InputError(f"No row of {label} meets --where. Check the condition.")
    if not counts.total_count:
        raise InputError(f"{label} is empty: it has no rows. Check the job that writes it.")
    reasons = ", ".join(
        f"{count:,} {reason.replace('_', ' ')}" for reason in DROP_REASONS if (count := counts.get_count(reason))
    )
    is_outside_window = counts.get_count("before_since") or counts.get_count("after_until")
    likely_cause = "the time window" if is_outside_window else "the columns"
    raise InputError(
        f"None of the {counts.total_count:,} rows of {label} can be used ({reasons}). Check {likely_cause}."
    )
