"""Generic relational operators. Column names are inserted as SQL, so they must never come from user input."""

from collections.abc import Mapping

from ssnm_sql.templating.query import Query, Rows


def select_columns(source: Rows, *columns: str, filters: Mapping[str, object] | None = None) -> Query:
    """Return `columns` (by default all) of the rows of `source` whose columns equal the values of `filters`."""
    return Query("selection", source=source, columns=columns or ["*"], filters=filters or {})


def union_all(first: Rows, second: Rows, *columns: str) -> Query:
    """Return `columns` (by default all) of the rows of `first` and `second`."""
    return Query("union_all", first=first, second=second, columns=columns or ["*"])


def filter_by_keys(source: Rows, allowed_keys: Rows | None, *key_columns: str) -> Rows:
    """Return the rows of `source` whose `key_columns` occur in `allowed_keys`, or all rows if that is None."""
    if allowed_keys is None:
        return source
    return Query("semi_join", source=source, allowed_keys=allowed_keys, key_columns=key_columns)


def count_rows(source: Rows) -> Query:
    """Return one row whose `row_count` is the number of rows of `source`."""
    return Query("row_count", source=source)


def select_constants(**values: object) -> Query:
    """Return one row with a column for each of `values`."""
    return Query("constant_row", values=values)
