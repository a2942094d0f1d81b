"""Parsers that convert user input to option values. Each declares the syntax that its error message asks for."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Generic, TypeVar

from ssnm_sql.errors import InputError

T = TypeVar("T")

HOURS_PER_UNIT = {"h": 1, "d": 24, "w": 24 * 7, "y": 24 * 365}
# Epoch times from this value on are in milliseconds.
MIN_EPOCH_MILLISECONDS = 1e11


@dataclass(frozen=True)
class Parser(Generic[T]):
    """A conversion function that raises ValueError or TypeError for invalid input."""

    convert: Callable[[Any], T]
    # Completes the sentence "Expected ..." in the error message.
    expected_syntax: str

    def __call__(self, value: Any) -> T:
        return self.convert(value)


def declare_parser(expected_syntax: str) -> Callable[[Callable[[Any], T]], Parser[T]]:
    """Return a decorator that makes a function a Parser with this `expected_syntax`."""
    return lambda convert: Parser(convert, expected_syntax)


@declare_parser("a value, or none")
def parse_optional(value: Any) -> Any:
    """Return None if `value` is the keyword "none", and otherwise `value`."""
    return None if isinstance(value, str) and value == "none" else value


@declare_parser("values separated by commas")
def parse_list(value: Any) -> list[str]:
    """Return the entries of `value`, which is a sequence or a comma-separated string."""
    entries = value.split(",") if isinstance(value, str) else value
    return [str(entry).strip() for entry in entries]


@declare_parser("NAME=VALUE")
def parse_assignments(value: Any) -> dict[str, Any]:
    """Return `value`, which is a mapping or a sequence of NAME=VALUE strings, as a dictionary."""
    if isinstance(value, Mapping):
        return dict(value)
    pairs = (entry.split("=", 1) for entry in value)
    return {name.strip(): assigned_value for name, assigned_value in pairs}


@declare_parser("NAME=A,B,C")
def parse_grid(value: Any) -> dict[str, list[str]]:
    """Return the list of values that `value` assigns to each option or parameter."""
    return {name.replace("-", "_"): parse_list(entries) for name, entries in parse_assignments(value).items()}


@declare_parser("COLUMN=N")
def parse_column_cap(value: Any) -> Any:
    """Return the (column, limit) pair of `value`, or None for the keyword "none"."""
    if parse_optional(value) is None:
        return None
    if isinstance(value, list | tuple) and len(value) == 2:
        return value
    (cap,) = parse_assignments([value] if isinstance(value, str) else value).items()
    return cap


@declare_parser("KEY=VALUE")
def parse_engine_settings(value: Any) -> dict[str, str]:
    """Return the engine settings in `value` as strings, by dotted key."""
    entries = [value] if isinstance(value, str) else value
    if not isinstance(entries, Mapping):
        # The generic error message would quote every entry, including any secret.
        for entry in map(str, entries):
            if "=" not in entry:
                key = re.split(r"[^\w.-]", entry)[0]
                raise InputError(f"Invalid value for --conf: '{key}' has no '=' after it. Expected KEY=VALUE.")
    return _flatten_settings(parse_assignments(entries))


def _flatten_settings(settings: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Restore dotted keys, which TOML reads as nested tables unless they are quoted."""
    flattened: dict[str, str] = {}
    for name, value in settings.items():
        if isinstance(value, Mapping):
            flattened |= _flatten_settings(value, f"{prefix}{name}.")
        else:
            flattened[prefix + name] = str(value).lower() if isinstance(value, bool) else str(value)
    return flattened


@declare_parser("a local or mounted directory. For remote storage, publish tables")
def parse_local_directory(value: Any) -> Any:
    """Return `value` unless it is a URL or a DuckDB name such as md:shop or :memory:."""
    # A single letter before the colon is a Windows drive.
    if re.match(r"(\w\w+)?:", str(value)):
        raise ValueError(value)
    return value


@declare_parser("a number, auto or none")
def parse_min_rating(value: Any) -> float | str | None:
    """Return `value` as a number, as "auto", or as None for the keyword "none"."""
    keyword = str(value).strip().lower()
    if keyword == "none":
        return None
    return keyword if keyword == "auto" else float(keyword)


@declare_parser("an action name, or a list of action names")
def parse_action_names(value: Any) -> tuple[str, ...]:
    """Return `value`, which is one name or a sequence of names, as a tuple of strings."""
    names = [value] if isinstance(value, str | int) else value
    return tuple(map(str, names))


@declare_parser("an ISO date or time such as 2024-01-31, or epoch seconds")
def parse_timestamp(value: Any) -> datetime:
    """Return `value` as a datetime with a time zone, which defaults to UTC."""
    if isinstance(value, datetime):
        timestamp = value
    elif isinstance(value, date):
        timestamp = datetime.combine(value, time())
    # Eight digits are a date, and fewer are more likely a year than a time in early 1970.
    elif re.fullmatch(r"\d{9,}(\.\d*)?", str(value)):
        units_per_second = 1000 if float(value) >= MIN_EPOCH_MILLISECONDS else 1
        timestamp = datetime.fromtimestamp(float(value) / units_per_second, UTC)
    else:
        timestamp = datetime.fromisoformat(str(value))
    return timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)


@declare_parser("a number with a unit: 12h, 30d, 2w or 1y")
def parse_duration(value: Any) -> timedelta | None:
    """Return `value` as a timedelta, or None for the keyword "none"."""
    if isinstance(value, timedelta):
        return value
    if str(value).lower() == "none":
        return None
    match = re.fullmatch(r"([\d.]+(?:e[-+]?\d+)?) *([hdwy])[a-z]*", str(value).strip().lower())
    if not match:
        raise ValueError(value)
    return timedelta(hours=float(match[1]) * HOURS_PER_UNIT[match[2]])


@declare_parser("none, or a number with a unit: 12h, 14d or 2w")
def parse_trend(value: Any) -> Any:
    """Return `value` as a duration, unless it is the keyword "auto"."""
    return value if value == "auto" else parse_duration(value)


@declare_parser("an ISO date or time such as 2024-01-31, epoch seconds, or a duration such as 90d")
def parse_timestamp_or_duration(value: Any) -> datetime | timedelta:
    """Return `value` as a positive duration if it has a unit, and otherwise as a timestamp."""
    if not isinstance(value, timedelta) and not re.fullmatch(r"[\d.]+ *[a-zA-Z]+", str(value)):
        return parse_timestamp(value)
    duration = parse_duration(value)
    if duration is None or duration <= timedelta(0):
        raise ValueError(value)
    return duration


@declare_parser(
    "yyyy for the year, MM for the month, dd for the day, HH for hours (or hh with a for AM and PM), "
    "mm for minutes, ss.SSS for seconds, XXX for an offset, and any other letters in single quotes"
)
def parse_time_pattern(value: Any) -> str:
    """Return the datetime pattern `value` if both engines interpret it in the same way, unlike YYYY-mm-DD."""
    letters = set(re.sub(r"'[^']*'|[^A-Za-z%']", "", value))
    has_hours = bool(letters & set("Hh"))
    if not set("yM") <= letters <= set("yMdHhmsSaXxZz") or ("m" in letters and not has_hours):
        raise ValueError(value)
    # A zone abbreviation is resolved only at the end of a time.
    if ("h" in letters) != ("a" in letters) or ("z" in letters and not value.endswith("z")):
        raise ValueError(value)
    return str(value)
