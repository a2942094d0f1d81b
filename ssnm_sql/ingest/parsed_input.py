"""The parsed rows of the input, and the queries over them."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlglot import exp

from ssnm_sql.config.ingest import IngestOptions
from ssnm_sql.engines.data import Column
from ssnm_sql.ingest.parts import OpenSource
from ssnm_sql.ingest.row_status import MAX_ID_BYTES, STATUS_CODES, RowCounts, RowGroup
from ssnm_sql.ingest.times import TimeWindow
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace


@dataclass(frozen=True)
class ParsedInput:
    """A work table with the columns of parsed_rows.sql, and how to interpret its times."""

    table: exp.Table
    # The source column of each role.
    columns: Mapping[str, Column]
    window: TimeWindow

    def select_events(self) -> Query:
        """Return the events of the table."""
        return Query(
            "events",
            windowed_rows=apply_time_window(self.table, self.window),
            codes=STATUS_CODES,
            columns=self.columns,
            max_time=self.window.max_time,
        )

    def count_rows(self, workspace: Workspace) -> RowCounts:
        """Count the table's rows by status and day in `workspace`."""
        windowed_rows = apply_time_window(self.table, self.window)
        query = Query("row_group_counts", windowed_rows=windowed_rows, item_column=self.columns["item"])
        return RowCounts([RowGroup(**row) for row in workspace.fetch_rows(query)])


def parse_rows(source: OpenSource, options: IngestOptions, *, include_fields: bool = False) -> Query:
    """Return the rows of `source`, parsed under `options`. `include_fields` adds their text, for error messages."""
    return Query(
        "parsed_rows",
        source_fields=Query("source_fields", source=source, payload_columns=(), checks_quotes=not options.quotes),
        source=source,
        options=options,
        codes=STATUS_CODES,
        max_id_bytes=MAX_ID_BYTES,
        include_fields=include_fields,
    )


def apply_time_window(parsed_rows: Rows, window: TimeWindow) -> Query:
    """Return `parsed_rows` with the time and the final status that each row has under `window`."""
    return Query("windowed_rows", parsed_rows=parsed_rows, window=window, codes=STATUS_CODES)
