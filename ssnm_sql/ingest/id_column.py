"""Selects the id column of --items or --names by matching each column's values against the known item ids."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from ssnm_sql.engines.data import Column
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.columns import RequestedColumns, normalize_name
from ssnm_sql.ingest.delimited import TextOptions
from ssnm_sql.ingest.opening import open_source
from ssnm_sql.ingest.parts import OpenSource, SourcePart
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace

ID_KINDS = ("text", "string", "integer", "fraction")
ID_NAME = re.compile(r"(id|sku|code|key|no|nr|number|ref|ean|upc|gtin|isbn\d*|asin|item|product)$")


@dataclass(frozen=True)
class ColumnMatch:
    """How the values of one column match the known item ids."""

    name: str
    row_count: int
    distinct_count: int
    match_count: int
    # Matches that are not numbers, and are therefore unlikely to be coincidental.
    text_match_count: int
    known_count: int

    @property
    def has_coverage(self) -> bool:
        """Whether the matches cover at least half of the column's rows or half of the known ids."""
        return self.match_count > 0 and 2 * self.match_count >= min(self.row_count, self.known_count)

    def is_plausible(self, *, require_id_name: bool) -> bool:
        """Return whether this can be the id column.

        Prices and quantities match integer ids by coincidence. A numeric column must therefore be mostly unique and,
        under `require_id_name`, be named like an id.
        """
        is_mostly_unique = 2 * self.distinct_count > self.row_count
        has_valid_name = not require_id_name or bool(ID_NAME.search(normalize_name(self.name)))
        return self.has_coverage and (self.text_match_count > 0 or (is_mostly_unique and has_valid_name))


@contextmanager
def open_item_source(
    workspace: Workspace,
    source: Any,
    requested: RequestedColumns,
    options: TextOptions,
    *,
    known_ids: Rows,
    id_column: str | None,
) -> Iterator[OpenSource]:
    """Open `source` for the `requested` roles. The item column is `id_column`, or else one that matches `known_ids`."""
    with ExitStack() as stack:

        def open_with(columns: RequestedColumns) -> OpenSource:
            return stack.enter_context(open_source(workspace, source, columns, options))

        if id_column is None:
            try:
                opened = open_with(requested)
            except InputError as name_error:
                # The column names do not identify the id column, so open the source by its first column to scan it.
                try:
                    opened = open_with(replace(requested, required=("item",), explicit={"item": "1"}))
                except InputError:
                    raise name_error from None
                id_column = _detect_id_column(workspace, opened, known_ids, None)
                if id_column is None:
                    raise InputError(f"{name_error} Set --items-id-col to the id column.") from None
            else:
                id_column = _detect_id_column(workspace, opened, known_ids, opened.columns["item"])
        if id_column is not None:
            try:
                opened = open_with(replace(requested, explicit={"item": id_column}))
            except InputError as error:
                raise InputError(str(error).replace("--item-col", "--items-id-col")) from None
        yield opened


def _detect_id_column(workspace: Workspace, source: OpenSource, known_ids: Rows, default: Column | None) -> str | None:
    """Return the name of the column that matches `known_ids` better than `default`, the column selected by name."""
    other_columns = [column for column in source.all_columns if column.kind in ID_KINDS and column != default]
    if not other_columns:
        return None
    default_matches = _count_matches(workspace, source, [default], known_ids) if default else []
    if any(match.has_coverage for match in default_matches):
        return None
    matches = _count_matches(workspace, source, other_columns, known_ids)
    candidates = [match for match in matches if match.is_plausible(require_id_name=True)]
    if not candidates and default is None:
        candidates = [match for match in matches if match.is_plausible(require_id_name=False)]
    if not candidates:
        return None
    max_match_count = max(match.match_count for match in candidates)
    if any(2 * match.match_count >= max_match_count for match in default_matches):
        return None
    candidates = [match for match in candidates if 2 * match.match_count > max_match_count]
    # A partial match of the column selected by name is evidence for it, so the choice is left to the user.
    candidates += [match for match in default_matches if match.match_count]
    if len(candidates) > 1:
        counts = ", ".join(f"'{match.name}' matches {match.match_count:,}" for match in candidates)
        raise InputError(f"Several columns of {source.label} contain known item ids: {counts}. Set --items-id-col.")
    return candidates[0].name


def _include_sparse_rows(part: SourcePart) -> SourcePart:
    """Assign a role to every column of `part`, since a row counts as blank if its first and role fields are empty."""
    if part.layout is None:
        return part
    role_indexes = tuple(("item", index) for index in range(len(part.layout.column_names)))
    return replace(part, layout=replace(part.layout, role_indexes=role_indexes))


def _count_matches(
    workspace: Workspace, source: OpenSource, columns: Sequence[Column], known_ids: Rows
) -> list[ColumnMatch]:
    source = replace(source, parts=[_include_sparse_rows(part) for part in source.parts])
    fields = Query("source_fields", source=source, payload_columns=columns, checks_quotes=False)
    rows = workspace.fetch_rows(
        Query("id_column_match_counts", source_fields=fields, columns=columns, known_ids=known_ids)
    )
    rows.sort(key=lambda row: row["column_index"])
    return [ColumnMatch(columns[row.pop("column_index")].name, **row) for row in rows]
