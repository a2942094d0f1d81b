"""Assigns roles (user, item, value, time and so on) to the columns of a source by their names."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ssnm_sql.errors import InputError, format_suggestion

_ENTITY_NAMES = {
    "user": ("user", "customer", "visitor", "client", "member", "reviewer"),
    "item": ("item", "movie", "product", "artist", "article", "song", "track", "book"),
}
QUANTITY_NAMES = ("quantity", "qty")
_OTHER_RATING_NAMES = (
    "stars",
    *(f"{entity}rating" for entity in ("star", "user", "review", "book")),
)
ACTION_NAMES = ("action", "actiontype", "event", "eventtype", "eventname", "behavior", "behaviour", "behaviortype")
_ORDER_TIME_NAMES = [
    event + suffix for event in ("invoice", "order", "purchase", "transaction") for suffix in ("date", "time")
]
# Less common names of the event time. Names such as `delivery_date` or `watch_time` are not event times.
_OTHER_TIME_NAMES = (
    "unixreviewtime", "tdat", "unixtime", "unixtimestamp", "timestampms",
    *(
        event + suffix
        for event in ("event", "interaction", "order", "purchase", "transaction", "invoice", "sale", "click", "rating")
        for suffix in ("timestamp", "datetime", "ts", "date", "dt")
    ),
    "orderpurchasetimestamp", "reviewdate",
    *(f"{verb}at" for verb in ("occurred", "ordered", "purchased", "rated", "reviewed", "clicked", "viewed", "played")),
)  # fmt: skip
MAX_LISTED_COLUMNS = 40
# For each role, tiers of normalized names in order of priority. Two columns that match the same tier are ambiguous.
KNOWN_NAMES: Mapping[str, Sequence[Sequence[str]]] = {
    "user": (("userid",), [f"{entity}id" for entity in _ENTITY_NAMES["user"]], (*_ENTITY_NAMES["user"], "uid")),
    "item": (
        ("itemid",),
        [*(f"{entity}id" for entity in _ENTITY_NAMES["item"]), "stockcode", "sku", "asin", "isbn"],
        (*_ENTITY_NAMES["item"], "iid"),
    ),
    "value": (("rating", "value", "weight"), *((name,) for name in (*QUANTITY_NAMES, *_OTHER_RATING_NAMES))),
    "time": (
        ("timestamp",),
        ("time", "ts", "eventtime", "datetime"),
        ("date", "eventdate", "createdat"),
        *((name,) for name in (*_ORDER_TIME_NAMES, *_OTHER_TIME_NAMES)),
    ),
    "name": (
        ("name", "title"),
        [entity + suffix for entity in _ENTITY_NAMES["item"] for suffix in ("name", "title")],
        ("description", "label"),
    ),
    "rank": (("rank",), ("position",)),
}
_ALL_KNOWN_NAMES = {name for tiers in KNOWN_NAMES.values() for tier in tiers for name in tier} | {"id"}


def normalize_name(name: str) -> str:
    """Return `name` in lower case, without separators and without the type suffix of RecBole's headers."""
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.lower()) or name


@dataclass(frozen=True)
class RequestedColumns:
    """The roles to find in a source, in the column order of a file without a header."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    # Column names or 1-based positions from the --*-col options, by role.
    explicit: Mapping[str, str] = field(default_factory=dict)
    # The column names of another source, by role. They are tried after `explicit` and may be absent.
    preferred: Mapping[str, str] = field(default_factory=dict)
    # Whether the source is an auxiliary input, such as --items, to which the --*-col options do not apply.
    is_auxiliary: bool = False

    @property
    def requirement_message(self) -> str:
        """A sentence for error messages that lists the required columns."""
        names = [f"{role}_id" if role in _ENTITY_NAMES else role for role in self.required]
        noun = "columns" if len(names) > 1 else "column"
        return f"Expected the {noun} {' and '.join(names)}."

    def is_required(self, role: str) -> bool:
        """Return whether a source must have a column for `role`. With a basket column, it needs no user column."""
        return role in self.required and not (role == "user" and "basket" in self.explicit)

    def count_known_names(self, fields: Iterable[str]) -> int:
        """Return how many distinct `fields` of a row are known, explicit or preferred column names."""
        requested_names = {
            normalize_name(name) for name in (*self.explicit.values(), *self.preferred.values()) if not name.isdigit()
        }
        return sum(name in _ALL_KNOWN_NAMES or name in requested_names for name in set(map(normalize_name, fields)))


def assign_roles_by_name(names: Sequence[str], requested: RequestedColumns, label: str) -> dict[str, int]:
    """Return the index in `names` of the column of each `requested` role. `label` names the source in errors."""
    role_indexes = {role: find_column(name, names, label, f"--{role}-col") for role, name in requested.explicit.items()}
    roles = [role for role in (*requested.required, *requested.optional) if role not in role_indexes]
    for role in roles:
        preferred_name = requested.preferred.get(role)
        if preferred_name is None or preferred_name.isdigit():
            continue
        index = _find_index(preferred_name, names, label)
        if index is not None and index not in role_indexes.values():
            role_indexes[role] = index
    for role in roles:
        if role in role_indexes:
            continue
        matches = _match_known_names(role, names, role_indexes.values(), requested)
        remedy = requested.requirement_message if requested.is_auxiliary else f"Set --{role}-col."
        if len(matches) > 1:
            alternatives = " or ".join(names[index] for index in matches)
            raise InputError(
                f"In {label}, the {role} column could be {alternatives}. {remedy} {_format_column_list(names)}"
            )
        if matches:
            role_indexes[role] = matches[0]
        elif requested.is_required(role):
            raise InputError(f"Cannot detect the {role} column of {label}. {remedy} {_format_column_list(names)}")
    validate_distinct_columns(role_indexes, label)
    return role_indexes


def validate_distinct_columns(role_indexes: Mapping[str, int], label: str) -> None:
    """Raise InputError if two roles of `role_indexes` share a column of the source named `label`."""
    if len(set(role_indexes.values())) < len(role_indexes):
        raise InputError(f"One column of {label} is assigned to two roles. Check the --*-col options.")


def find_column(name: str, names: Sequence[str], label: str, option: str) -> int:
    """Return the index in `names` of `name`, the value of `option`. `label` names the source in errors."""
    index = _find_index(name, names, label)
    if index is None:
        raise InputError(
            f"{label} has no column '{name}' ({option}).{format_suggestion(name, names)} {_format_column_list(names)}"
        )
    return index


def _match_known_names(
    role: str, names: Sequence[str], assigned_indexes: Collection[int], requested: RequestedColumns
) -> list[int]:
    """Return the indexes of the unassigned `names` that match the first matching tier of `role`."""
    tiers = list(KNOWN_NAMES.get(role, ()))
    if requested.is_auxiliary and role == requested.required[0]:
        tiers.append(("id",))
    unassigned_indexes = [index for index in range(len(names)) if index not in assigned_indexes]
    for tier in tiers:
        if matches := [index for index in unassigned_indexes if normalize_name(names[index]) in tier]:
            return matches
    # The only column of an auxiliary input may have any name that does not belong to another role.
    if requested.is_auxiliary and len(names) == 1 and not requested.count_known_names(names):
        return unassigned_indexes
    return []


def _find_index(name: str, names: Sequence[str], label: str) -> int | None:
    """Look up `name` in `names` exactly, then normalized, then as a 1-based position."""
    matches = [index for index, candidate in enumerate(names) if candidate == name]
    if not matches:
        matches = [index for index, candidate in enumerate(names) if normalize_name(candidate) == normalize_name(name)]
    if len(matches) > 1:
        raise InputError(f"{label} has several columns named '{name}'. Use a 1-based position instead.")
    if matches:
        return matches[0]
    return int(name) - 1 if name.isdigit() and 1 <= int(name) <= len(names) else None


def _format_column_list(names: Sequence[str]) -> str:
    name_list = ", ".join(name[:60] for name in names[:MAX_LISTED_COLUMNS])
    if len(names) <= MAX_LISTED_COLUMNS:
        return f"Its columns are: {name_list}."
    return (
        f"Its {len(names):,} columns start with: {name_list}. If it is a matrix, convert it to one interaction per row."
    )
