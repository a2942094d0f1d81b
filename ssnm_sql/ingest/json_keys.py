"""Finds the keys of JSON records, including nested keys, from one example record per shape (set of keys)."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from ssnm_sql.engines.data import MAX_JSON_SHAPES, Column, Row
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.delimited import build_no_rows_error
from ssnm_sql.templating import dialect
from ssnm_sql.templating.query import Sql, render_macro


@dataclass
class JsonKey:
    """A key whose value is a scalar or an array, and the records in which it occurs."""

    path: tuple[str, ...]
    first_record_index: int
    last_record_index: int
    record_count: int = 0
    has_arrays: bool = False

    @property
    def column(self) -> Column:
        """The column of this key, named by its dotted path."""
        return Column(".".join(self.path), "list" if self.has_arrays else "text")

    def build_field(self, on_spark: bool) -> exp.Expr:
        """Return the expression that selects this key: a string array if some record has an array, else text.

        `on_spark` is passed to the SQL macro.
        """
        top_level_key, *nested_keys = self.path
        field: exp.Expr = dialect.build_column(top_level_key)
        if nested_keys:
            path = exp.JSONPath(expressions=[exp.JSONPathRoot(), *(exp.JSONPathKey(this=key) for key in nested_keys)])
            field = exp.JSONExtractScalar(this=field, expression=path)
        if not self.has_arrays:
            return field
        return dialect.build_expression(render_macro("json", "string_array", Sql(":field"), on_spark), field=field)


def find_keys(shapes: Sequence[Row], label: str) -> dict[str, JsonKey]:
    """Return the keys of the record `shapes` by dotted path. `label` names the source in errors."""
    if len(shapes) > MAX_JSON_SHAPES:
        raise InputError(
            f"The records of {label} have over {MAX_JSON_SHAPES:,} distinct key sets. Export only the required keys."
        )
    keys: dict[str, JsonKey] = {}
    for shape in sorted(shapes, key=lambda shape: shape["first"]):
        try:
            leaves = list(_iterate_leaves(json.loads(shape["example"].removeprefix("\ufeff")), ()))
        except (ValueError, AttributeError):
            raise InputError(
                f"Cannot read {label}: a record is not a single JSON object: {shape['example']!s:.200}"
            ) from None
        for path, value in leaves:
            key = keys.setdefault(".".join(path), JsonKey(path, shape["first"], shape["last"]))
            key.last_record_index = max(key.last_record_index, shape["last"])
            key.record_count += shape["records"]
            key.has_arrays |= isinstance(value, list)
    if not keys:
        raise build_no_rows_error(label)
    _reject_case_variants((key.path[0] for key in keys.values()), label)
    return keys


def count_records(shapes: Sequence[Row]) -> int:
    """Return the total number of records of all `shapes`."""
    return sum(shape["records"] for shape in shapes)


def reject_renamed_keys(used_names: Sequence[str], keys: Mapping[str, JsonKey], label: str) -> None:
    """Raise InputError if one of `used_names` appears to be renamed partway through the source named `label`.

    That is assumed if its range of records does not overlap that of another of `keys`. Its other rows would be lost.
    """
    for name in used_names:
        if (key := keys.get(name)) is None:
            continue
        for other_name, other_key in keys.items():
            is_later = other_key.first_record_index > key.last_record_index
            if is_later or other_key.last_record_index < key.first_record_index:
                raise InputError(
                    f"{key.record_count:,} records of {label} have the key '{name}', and {other_key.record_count:,} "
                    f"{'later' if is_later else 'earlier'} records have '{other_name}' instead. "
                    f'Use one name, or exclude the other records with --where "`{name}` is not null".'
                )


def _iterate_leaves(record: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield the path and value of each non-object value in `record`. Empty keys are ignored."""
    for key, value in record.items():
        if not key:
            continue
        if isinstance(value, dict):
            yield from _iterate_leaves(value, (*path, key))
        else:
            yield (*path, key), value


def _reject_case_variants(names: Iterable[str], label: str) -> None:
    first_spellings: dict[str, str] = {}
    for name in names:
        first_spelling = first_spellings.setdefault(name.lower(), name)
        if first_spelling != name:
            raise InputError(f"{label} has the keys '{name}' and '{first_spelling}', which differ in case. Use one.")
