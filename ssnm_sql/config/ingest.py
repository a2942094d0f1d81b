"""The options that describe the input and how to read it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from ssnm_sql.config.options import Share, Source, Trait, declare_option
from ssnm_sql.config.parsers import (
    parse_action_names,
    parse_min_rating,
    parse_time_pattern,
    parse_timestamp,
    parse_timestamp_or_duration,
)

# The traits of an option that every later use of the model must share.
MODEL_WIDE = Trait.SAVED | Trait.INHERITED


@dataclass(frozen=True, kw_only=True)
class IngestOptions:
    """The input, its columns and its file format."""

    HELP_GROUP = "Input"

    input: Source = declare_option(
        None,
        "User-item events: a file, directory, glob, table or view.",
        Trait.SOURCE | Trait.POSITIONAL | Trait.COMMON,
    )
    user_col: str | None = declare_option(
        None, "User id column, by name or by position from 1. Detected by default.", Trait.SAVED | Trait.COMMON
    )
    item_col: str | None = declare_option(None, "Item id column. Detected by default.", Trait.SAVED | Trait.COMMON)
    value_col: str | None = declare_option(None, "Column of ratings, quantities or counts.", Trait.SAVED | Trait.COMMON)
    time_col: str | None = declare_option(
        None, "Column of event times, or none to ignore times. Detected by default.", Trait.SAVED | Trait.COMMON
    )
    action_col: str | None = declare_option(None, "Column of event types, such as view or buy.", Trait.SAVED)
    target_action: str | None = declare_option(
        None, "Value of --action-col to predict. Only this action marks an item as seen.", MODEL_WIDE
    )
    negative_action: Sequence[str] = declare_option(
        (),
        "Action that excludes an item for a user if it is the user's latest action on that item. Repeatable.",
        MODEL_WIDE,
        parse=parse_action_names,
        flag_type=list[str],
    )
    min_rating: float | Literal["auto"] | None = declare_option(
        "auto",
        "Lower ratings mark an item as seen but do not count as a preference. A number, auto or none.",
        Trait.SAVED,
        parse=parse_min_rating,
    )
    basket_col: str | None = declare_option(
        None, "Column of order or session ids. Item pairs are then counted per basket instead of per user.", Trait.SAVED
    )
    binary: bool = declare_option(False, "Ignore the value column and count every row as 1.", MODEL_WIDE)
    duplicates: Literal["max", "sum", "mean", "count", "last"] | None = declare_option(
        None,
        "How rows with the same user and item are merged. By default, sum for quantities and otherwise max.",
        MODEL_WIDE,
    )
    where: str | None = declare_option(None, "Spark SQL condition that filters the input rows.")
    since: datetime | timedelta | None = declare_option(
        None,
        "Use events from this time on: an ISO time (UTC), epoch seconds, or a duration such as 90d for the last 90 "
        "days of the input.",
        Trait.TUNABLE | Trait.AFFECTS_JOIN,
        parse=parse_timestamp_or_duration,
    )
    until: datetime | None = declare_option(
        None, "Use events before this time: an ISO time (UTC) or epoch seconds.", parse=parse_timestamp
    )
    delimiter: str | None = declare_option(
        None, "Field delimiter of a text file: one character, '::', 'tab' or 'space'. Detected by default."
    )
    header: bool | None = declare_option(None, "Whether a text file has a header row. Detected by default.")
    quotes: bool | None = declare_option(
        None, "Whether double quotes enclose fields in a text file. Otherwise they are literal characters."
    )
    backslash_quotes: bool = declare_option(
        False, 'Read \\" as a quote inside a quoted field, which is how Spark writes CSV.'
    )
    encoding: str = declare_option("utf-8", "Character encoding of a text file, such as utf-8, cp1252 or utf-16.")
    decimal: Literal[".", ","] | None = declare_option(
        None, "Decimal separator. It is needed if values such as 1,234 are ambiguous."
    )
    time_format: str | None = declare_option(
        None,
        "Spark datetime pattern for times that are not ISO 8601, such as 'd/M/yyyy H:mm'.",
        parse=parse_time_pattern,
    )
    max_bad_share: Share = declare_option(
        0.0, "Maximum fraction of invalid rows, from 0 to 1, that is dropped before the command fails."
    )
