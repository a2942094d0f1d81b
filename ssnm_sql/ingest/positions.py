"""Assigns roles to the columns of a file without a header by position, and validates them against sampled rows."""

import re
from collections.abc import Mapping, Sequence

from ssnm_sql.errors import InputError
from ssnm_sql.ingest.columns import RequestedColumns, validate_distinct_columns

Fields = Sequence[str]

NUMBER = re.compile(r"[-+]?(\d[\d.,]*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T].*)?")
NULL_MARKER = re.compile(r"\\N|null|none|nan|n/?a|#n/a|<na>", re.IGNORECASE)
# A column has the first content type whose pattern matches most of its fields. The keys appear in error messages.
CONTENT_PATTERNS = {
    "timestamps": re.compile(
        r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d)([ T].*)?|.*\b\d\d?:\d\d:\d\d.*"
    ),
    "epoch times": re.compile(r"\d{9,}(\.\d+)?|[\d.,]+[eE]\+?(0?[89]|1\d)"),
    "small numbers": re.compile(r"[-+]?\d{0,3}([.,]\d+)?"),
    "numbers": re.compile(r"[-+]?[\d., \u00a0\u202f]+([eE][-+]?\d+)?"),
}
CONTENT_TYPES_BY_ROLE = {
    "value": ("small numbers", "numbers", "epoch times"),
    "time": ("timestamps", "epoch times", "numbers"),
}
DEFAULT_POSITIONS = {"user": "1", "item": "2", "value": "3", "time": "4"}
# Seconds or milliseconds from 2008 to 2033. Other long numbers are as likely to be ids.
RECENT_EPOCH_TIME = re.compile(r"1[2-9]\d{8}(\d{3})?")
FRACTION = re.compile(r"[-+]?\d*[.,]\d*[1-9]\d*")
ACTION = re.compile(r"(page_?)?view|pv|click|(add_?to_?)?cart|fav|like|play|buy|purchase|order|transaction", re.I)


def get_column_fields(rows: Sequence[Fields], index: int) -> list[str]:
    """Return the non-empty fields of `rows` in the column at `index`."""
    return [row[index] for row in rows if index < len(row) and row[index]]


def has_times(fields: Fields) -> bool:
    """Return whether most of a column's non-empty `fields` are timestamps, or all are recent epoch times."""
    return _infer_content_type(fields) == "timestamps" or bool(fields and all(map(RECENT_EPOCH_TIME.fullmatch, fields)))


def assign_roles_by_position(
    names: Fields, rows: Sequence[Fields], requested: RequestedColumns, label: str, partition_names: Fields
) -> dict[str, int]:
    """Return the column index of each `requested` role in the source named `label`, given its sampled `rows`.

    `names` are the 1-based positions of the file's columns. Indexes past them refer to `partition_names`.
    """
    context = f"{label} has no header, and its first row is: {', '.join(rows[0])[:200]}."
    explicit_names = _find_inherited_positions(names, requested) | dict(requested.explicit)
    all_names = [*names, *partition_names]
    for role, name in explicit_names.items():
        if name not in all_names:
            raise InputError(
                f"Column '{name}' was not found. {context} Set --{role}-col to a 1-based position, or pass --header."
            )
    role_indexes = {role: all_names.index(name) for role, name in explicit_names.items()}
    if not requested.is_auxiliary and not explicit_names.keys() >= {"user", "item"} and _has_basket_rows(rows):
        raise InputError(f"Each row appears to list a basket or a history; expected one interaction per row. {context}")
    remedy = (
        requested.requirement_message
        if requested.is_auxiliary
        else "Set the columns by 1-based position, as in --user-col 1 --item-col 2."
    )
    for index, role in enumerate(requested.required):
        is_index_assigned = index in role_indexes.values()
        if role in role_indexes or (is_index_assigned and not requested.is_required(role)):
            continue
        if index >= len(names) or is_index_assigned:
            raise InputError(f"Cannot detect the {role} column. {context} {remedy}")
        role_indexes[role] = index
        if role in ("user", "item") and (content_type := _detect_non_id_content(get_column_fields(rows, index))):
            if content_type == "actions" and not explicit_names:
                remedy = "If the next column contains the items, pass --item-col 3."
            raise InputError(f"Column {index + 1} contains {content_type}; expected {role} ids. {context} {remedy}")
    validate_distinct_columns(role_indexes, label)
    if len(requested.required) == len(rows) == 1 and len(rows[0]) > 1:
        raise InputError(f"Cannot determine which fields are ids. {context} Put one id on each line.")
    if requested.is_auxiliary or {role_indexes.get("user", role_indexes.get("basket")), role_indexes["item"]} != {0, 1}:
        return role_indexes
    return role_indexes | _assign_value_and_time(len(names), rows, requested, role_indexes, context)


def _find_inherited_positions(names: Fields, requested: RequestedColumns) -> dict[str, str]:
    """Return the non-default positions of another source without a header, which are assumed to apply here too."""
    if requested.is_auxiliary:
        return {}
    positions = {role: requested.preferred.get(role, "") for role in (*requested.required, *requested.optional)}
    return {
        role: position
        for role, position in positions.items()
        if position in names and position != DEFAULT_POSITIONS.get(role) and position not in requested.explicit.values()
    }


def _is_majority_match(pattern: re.Pattern[str], fields: Fields) -> bool:
    return 2 * sum(bool(pattern.fullmatch(field)) for field in fields) > len(fields)


def _infer_content_type(fields: Fields) -> str:
    """Return a key of CONTENT_PATTERNS, "text" if none matches, or "nulls" if `fields` has no value."""
    values = [field for field in fields if not NULL_MARKER.fullmatch(field)]
    if not values:
        return "nulls"
    return next((name for name, pattern in CONTENT_PATTERNS.items() if _is_majority_match(pattern, values)), "text")


def _has_basket_rows(rows: Sequence[Fields]) -> bool:
    """Return whether `rows` have many different lengths, or repeat the text of the id columns in later columns."""
    id_fields = {field for row in rows for field in row[:2] if field}
    later_fields = {field for row in rows for field in row[2:] if field}
    repeated_texts = [field for field in later_fields & id_fields if _infer_content_type([field]) == "text"]
    return len({len(row) for row in rows}) > 3 or 2 * len(repeated_texts) >= len(later_fields) > 0


def _detect_non_id_content(fields: Fields) -> str | None:
    """Return what `fields` contain if they are unlikely to be ids, and else None."""
    is_numeric = _infer_content_type(fields) in ("small numbers", "numbers") and all(map(NUMBER.fullmatch, fields))
    if is_numeric and any(map(FRACTION.fullmatch, fields)):
        return "fractions"
    if _is_majority_match(ACTION, fields):
        return "actions"
    return "timestamps" if has_times(fields) else None


def _assign_value_and_time(
    column_count: int,
    rows: Sequence[Fields],
    requested: RequestedColumns,
    role_indexes: Mapping[str, int],
    context: str,
) -> dict[str, int]:
    """Return the roles of the third and fourth columns, where `role_indexes` does not assign them already."""
    new_indexes: dict[str, int] = {}
    has_value_or_time = "value" in role_indexes or "time" in role_indexes
    for index in (2, 3):
        if index >= column_count or index in role_indexes.values():
            continue
        content_type = _infer_content_type(get_column_fields(rows, index))
        if content_type == "nulls":
            continue
        if content_type == "epoch times" and index == 2 and "value" in requested.optional and not has_value_or_time:
            raise InputError(f"Column 3 could be a value or a time. {context} Pass --time-col 3 or --value-col 3.")
        is_time = content_type in ("timestamps", "epoch times") or (index == 3 and "time" not in new_indexes)
        role = "time" if is_time else "value"
        is_needed = role in requested.optional and role not in role_indexes and role not in new_indexes
        if content_type in CONTENT_TYPES_BY_ROLE[role]:
            if is_needed:
                new_indexes[role] = index
        elif requested.explicit.keys() >= {"user", "item"}:
            # The file does not have the default layout, so only the explicit columns are read.
            return {}
        elif is_needed:
            raise InputError(
                f"Column {index + 1} contains {content_type}; expected {role}s. {context} The file must have one "
                "interaction per row. Set --user-col and --item-col to 1-based positions, and also --value-col and "
                "--time-col if it has those columns."
            )
    return new_indexes
