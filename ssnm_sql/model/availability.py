"""Recognizes columns of --items that indicate availability, and suggests an --items-where condition for them."""

import re
import shlex
from collections.abc import Sequence

from sqlglot import exp

from ssnm_sql.engines.data import Column, Row
from ssnm_sql.ingest.catalog_source import CatalogSource
from ssnm_sql.ingest.columns import normalize_name
from ssnm_sql.templating import dialect
from ssnm_sql.templating.query import Query
from ssnm_sql.workspace import Workspace

TRUE_VALUES = ("1", "1.0", "true", "t", "yes", "y")
FALSE_VALUES = ("0", "0.0", "false", "f", "no", "n")
# Values whose meaning does not depend on the column's name.
AVAILABLE_VALUES = ("in_stock", "in stock", "instock", "available", "active", "enabled", "publish", "published")
UNAVAILABLE_VALUES = (
    *("out_of_stock", "out of stock", "outofstock", "sold_out", "sold out", "unavailable", "inactive", "disabled"),
    *("discontinued", "archived", "deleted", "draft", "hidden"),
)
# The patterns match names after `normalize_name`.
STOCK_NAME = re.compile(
    r"(variant|total|current|is)?(qty|quantity|units)?(in)?(stock|inventory|onhand|available|availability)"
    r"(qty|quantity|level|count|onhand)?"
)
POSITIVE_NAME = re.compile(r"(is)?(active|enabled|visible|published|sellable|forsale)")
NEGATIVE_NAME = re.compile(
    r"(is)?(hidden|discontinued|deleted|disabled|archived|inactive|unavailable|outofstock|soldout)"
)
STATUS_NAME = re.compile(r"(item|product|stock|inventory|availability)?status")
MAX_LISTED_VALUES = 10


def is_stock_name(name: str) -> bool:
    """Return whether the column `name` holds a stock level or stock flag."""
    return bool(STOCK_NAME.fullmatch(normalize_name(name)))


def is_availability_name(name: str) -> bool:
    """Return whether the column `name` holds a status or visibility flag."""
    return any(pattern.fullmatch(normalize_name(name)) for pattern in (POSITIVE_NAME, NEGATIVE_NAME, STATUS_NAME))


def describe_flags(workspace: Workspace, source: CatalogSource, names: Sequence[str]) -> str:
    """Return the error message for the flag columns `names` of `source`: their values and any inferred condition."""
    sentences, conditions = [], []
    for name in names:
        field = source.get_text_column(name, "--items")
        rows = workspace.fetch_rows(
            Query("column_value_counts", source=source.rows, field=field, limit=MAX_LISTED_VALUES)
        )
        values = ["NULL" if row["value"] is None else f"'{row['value']:.60}'" for row in rows]
        if rows and rows[0]["distinct_count"] > len(rows):
            values.append(f"and {rows[0]['distinct_count'] - len(rows):,} more")
        value_sentence = f" Its values are {', '.join(values)}." if rows else ""
        sentences.append(f"The column '{name}' of --items {source.label} looks like a flag.{value_sentence}")
        if rows and (condition := _suggest_condition(source.find_field(name, "--items")[0], rows)):
            conditions.append(condition)
    example = ""
    if conditions:
        sql = exp.and_(*conditions).sql(dialect.SPARK)
        argument = shlex.quote(sql) if re.search(r'[`$"!\\]', sql) else f'"{sql}"'
        example = f", as in --items-where {argument}"
    return (
        f"{' '.join(sentences)} Set the condition that eligible items meet{example or ' with --items-where'}. "
        "To allow every item, pass --items-where true."
    )


def _suggest_condition(column: Column, rows: Sequence[Row]) -> exp.Expr | None:
    """Return a condition that selects the available items, or None unless the name or the values determine it."""
    is_plain_name = re.fullmatch(r"[A-Za-z_]\w*", column.name, re.ASCII) and not dialect.is_keyword(column.name)
    reference = exp.column(column.name, quoted=not is_plain_name)
    values = sorted(row["value"] for row in rows if row["value"] is not None)
    is_positive = is_stock_name(column.name) or bool(POSITIVE_NAME.fullmatch(normalize_name(column.name)))
    is_negative = bool(NEGATIVE_NAME.fullmatch(normalize_name(column.name)))
    is_numeric = bool(values) and rows[0]["non_numeric_count"] == 0
    if is_positive and is_numeric:
        return reference > 0
    if rows[0]["distinct_count"] > len(rows):
        return None
    lowercase_values = {value.lower() for value in values}
    accepted_values: Sequence[str]
    if lowercase_values <= {*AVAILABLE_VALUES, *UNAVAILABLE_VALUES}:
        accepted_values = AVAILABLE_VALUES
    elif lowercase_values <= {*TRUE_VALUES, *FALSE_VALUES} and (is_positive or is_negative):
        accepted_values = TRUE_VALUES if is_positive else FALSE_VALUES
    else:
        return None
    literals: list[exp.Expr] = [exp.convert(value) for value in values if value.lower() in accepted_values]
    if literals and column.kind == "boolean":
        literals = [exp.convert(is_positive)]
    elif literals and is_numeric:
        literals = [exp.convert(int(is_positive))]
    alternatives: list[exp.Expr] = []
    if literals:
        alternatives.append(reference.eq(literals[0]) if len(literals) == 1 else reference.isin(*literals))
    if is_negative and len(values) < len(rows):
        alternatives.append(reference.is_(exp.null()))
    return exp.or_(*alternatives) if alternatives else None
