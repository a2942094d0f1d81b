"""Reads auxiliary inputs, such as --exclude, --items and --names, and converts their ids to the known ids' types."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp

from ssnm_sql.config.ingest import IngestOptions
from ssnm_sql.engines.data import Column, Row
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.catalog_source import CatalogSource
from ssnm_sql.ingest.columns import RequestedColumns
from ssnm_sql.ingest.delimited import TextOptions
from ssnm_sql.ingest.id_column import open_item_source
from ssnm_sql.ingest.ids import validate_id_encoding
from ssnm_sql.ingest.opening import open_source
from ssnm_sql.ingest.parts import OpenSource
from ssnm_sql.ingest.row_status import MAX_ID_BYTES
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import count_rows
from ssnm_sql.workspace import Workspace

# The word for each Column.kind in error messages.
TYPE_NAMES = {"text": "text", "string": "text", "integer": "integers", "fraction": "decimals", "time": "times"}
QUOTED_FIELD = re.compile('"((?:[^"]|"")*)"')


@dataclass(frozen=True)
class ItemNames:
    """The names that --names has for the requested items."""

    by_id: dict[str, str]
    id_column: str | None = None


def read_ids(
    workspace: Workspace,
    source: Any,
    roles: Sequence[str],
    options: IngestOptions,
    known_columns: Mapping[str, Column],
    keys: Mapping[str, Rows],
) -> Query:
    """Return the ids of `source` for `roles`, in the types of `known_columns`, and its `rank` if that is a role.

    `keys` has the known ids by role.
    """
    requested = _build_requested_columns(roles, known_columns)
    with open_source(workspace, source, requested, _build_text_options(options)) as opened:
        table = workspace.materialize(_select_ids(opened, checks_quotes=not options.quotes))
    _validate_rows(workspace, table, opened, requested, options.encoding)
    target_columns = {role: known_columns[role] for role in roles if role != "rank"}
    payload_columns = ["rank"] if "rank" in roles else []
    return align_ids(workspace, table, opened.label, opened.columns, target_columns, keys, payload_columns)


def read_item_catalog(
    workspace: Workspace,
    source: Any,
    options: IngestOptions,
    known_columns: Mapping[str, Column],
    keys: Mapping[str, Rows],
    id_column: str | None = None,
) -> CatalogSource:
    """Read `source` with all its columns. Without `id_column`, the id column is detected from the ids in `keys`."""
    requested, text_options = _build_requested_columns(("item",), known_columns), _build_text_options(options)
    known_ids = Query("normalized_ids", known_ids=keys["item"], column=known_columns["item"])
    with open_item_source(
        workspace, source, requested, text_options, known_ids=known_ids, id_column=id_column
    ) as opened:
        table = workspace.materialize(_select_ids(opened, opened.all_columns, checks_quotes=not options.quotes))
    _validate_rows(workspace, table, opened, requested, options.encoding)
    target_columns = {"item": known_columns["item"]}
    payload_columns = [f"column_{index + 1}" for index in range(len(opened.all_columns))]
    return CatalogSource(
        rows=align_ids(workspace, table, opened.label, opened.columns, target_columns, keys, payload_columns),
        label=opened.label,
        columns=opened.all_columns,
        item_column=opened.columns["item"],
        options=TextOptions.from_settings(options),
        on_spark=workspace.on_spark,
    )


def read_names(
    workspace: Workspace, source: Any, encoding: str, item_ids: Sequence[str], id_column: str | None = None
) -> dict[str, str]:
    """Return the names of `item_ids` in `source`, by id as text. The arguments are those of `read_item_names`."""
    return read_item_names(workspace, source, encoding, item_ids, id_column).by_id


def read_item_names(
    workspace: Workspace, source: Any, encoding: str, item_ids: Sequence[str], id_column: str | None
) -> ItemNames:
    """Read the names of `item_ids` from `source`. Without `id_column`, the id column is detected from those ids."""
    if source is None or not item_ids:
        return ItemNames({})
    requested = RequestedColumns(("item", "name"), is_auxiliary=True)
    requested_ids = Query("requested_ids", item_ids=item_ids)
    known_ids = Query("normalized_ids", known_ids=requested_ids, column=Column("id", "text"))
    # Tab-separated files often have titles such as `"Rocky" 2`, so quotes are read as plain text and removed below.
    options = TextOptions(encoding=encoding, quotes=False)
    with open_item_source(workspace, source, requested, options, known_ids=known_ids, id_column=id_column) as opened:
        id_rows, column = _select_ids(opened, checks_quotes=False), opened.columns["item"]
        rows = workspace.fetch_rows(Query("item_names", id_rows=id_rows, requested_ids=requested_ids, column=column))
    names = {row["item_id"]: row["name"] for row in rows if row["name"]}
    if any(part.layout and not part.layout.text_format.quote for part in opened.parts):
        names = {item_id: _unquote_field(name) for item_id, name in names.items()}
    return ItemNames(names, column.name)


def align_ids(
    workspace: Workspace,
    id_rows: Rows,
    label: str,
    source_columns: Mapping[str, Column],
    target_columns: Mapping[str, Column],
    keys: Mapping[str, Rows],
    payload_columns: Sequence[str] = (),
) -> Query:
    """Return `id_rows` with its ids converted from `source_columns` to `target_columns`, and its `payload_columns`.

    Raise InputError, naming the source `label`, if its ids are incompatible with the known ids in `keys`.
    """
    # The normalized known ids of each role whose ids need a lookup.
    lookups: dict[str, Query] = {}
    for role, target in target_columns.items():
        column = source_columns[role]
        source_type, target_type = TYPE_NAMES[column.kind], TYPE_NAMES[target.kind]
        if source_type == target_type != "text" and column.sql_type == target.sql_type:
            continue
        normalized_ids = Query("normalized_ids", known_ids=keys[role], column=target)
        query = Query(
            "id_match_counts",
            id_rows=id_rows,
            known_ids=keys[role],
            normalized_ids=normalized_ids,
            role=role,
            column=column,
            target=target,
        )
        counts = workspace.fetch_row(query)
        if counts:
            _validate_id_matches(counts, label, role, source_type, target_type)
        # A rendered script has no counts, so it always includes the lookup.
        if target_type == "text" and counts.get("unnormalized_count") != 0:
            lookups[role] = normalized_ids
    return Query(
        "converted_ids",
        id_rows=id_rows,
        known_users=keys.get("user"),
        known_items=keys.get("item"),
        normalized_users=lookups.get("user"),
        normalized_items=lookups.get("item"),
        source_columns=source_columns,
        target_columns=target_columns,
        payload_columns=payload_columns,
        lookup_roles=list(lookups),
    )


def _validate_id_matches(counts: Row, label: str, role: str, source_type: str, target_type: str) -> None:
    """Raise InputError if `counts`, the row of id_match_counts.sql, has ids that cannot match the known ids."""
    is_same_type = source_type == target_type
    # Among text ids, 007 and 7 may be different ids, so another format is an error only if nothing matches.
    has_format_mismatch = counts["reformatted_count"] and not (is_same_type and counts["match_count"])
    if counts["unconvertible_count"] or has_format_mismatch:
        raise InputError(
            f"The {role} ids do not agree: {label} has {source_type} such as '{counts['example_id']}', and the "
            f"known ids are {target_type}{' in another format' if is_same_type else ''}. "
            f"{counts['match_count']:,} of {counts['id_count']:,} ({counts['match_count'] / counts['id_count']:.0%}) "
            "matched. Use the same id format in both sources."
        )


def _build_requested_columns(roles: Sequence[str], known_columns: Mapping[str, Column]) -> RequestedColumns:
    """Request `roles`. An auxiliary input most likely uses the names of `known_columns`, so those are preferred."""
    preferred = {role: known_columns[role].name for role in roles if role in known_columns}
    return RequestedColumns(roles, preferred=preferred, is_auxiliary=True)


def _build_text_options(options: IngestOptions) -> TextOptions:
    """Return the text options of an auxiliary input, whose delimiter and header are always detected."""
    return replace(TextOptions.from_settings(options), delimiter=None, header=None)


def _select_ids(source: OpenSource, payload_columns: Sequence[Column] = (), *, checks_quotes: bool) -> Query:
    return Query(
        "auxiliary_ids",
        source_fields=Query(
            "source_fields", source=source, payload_columns=payload_columns, checks_quotes=checks_quotes
        ),
        source=source,
        payload_columns=payload_columns,
        max_id_bytes=MAX_ID_BYTES,
    )


def _validate_rows(
    workspace: Workspace, table: exp.Table, source: OpenSource, requested: RequestedColumns, encoding: str
) -> None:
    """Raise InputError if `table`, the rows of auxiliary_ids.sql, has a malformed row or misdecoded ids."""
    workspace.engine.set_expected_rows(workspace.fetch_row(count_rows(table)).get("row_count", 0))
    if row := workspace.fetch_row(Query("first_matching_row", source=table, column="is_malformed", value=True)):
        fields = ", ".join(f"{field!s:.60}" for field in list(row.values())[: len(requested.required)])
        rank_cause = " or no rank" if "rank" in requested.required else ""
        raise InputError(
            f"A row of {source.label} has more fields than columns, an unclosed quote, an id of over "
            f"{MAX_ID_BYTES:,} bytes{rank_cause}: {fields}. Fix that row. {requested.requirement_message}"
        )
    validate_id_encoding(workspace, table, source, encoding)


def _unquote_field(field: str) -> str:
    match = QUOTED_FIELD.fullmatch(field)
    return match[1].replace('""', '"') if match else field
