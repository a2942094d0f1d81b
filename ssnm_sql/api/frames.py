"""A stored result as a frame, which reads its rows on demand."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
from sqlglot import exp

from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.display import format_html_table, format_text_table
from ssnm_sql.engines import get_engine_class
from ssnm_sql.engines.data import Row
from ssnm_sql.errors import InputError
from ssnm_sql.redaction import redact_exceptions
from ssnm_sql.store.results import RESULT_SCHEMAS
from ssnm_sql.store.stored import open_run
from ssnm_sql.templating.query import Query
from ssnm_sql.templating.relations import count_rows
from ssnm_sql.workspace import Workspace, open_workspace

PREVIEW_ROW_COUNT = 10


@dataclass
class RunLocation:
    """Where a run is stored: in `output_directory` if that is set, and otherwise in the tables of `connection`."""

    connection: ConnectionOptions
    output_directory: Path | None


class Frame:
    """One result of one run. It keeps referring to that run after another run is published."""

    def __init__(self, location: RunLocation, run_id: str, name: str) -> None:
        self._location = location
        self.run_id = run_id
        self.name = name

    def to_pandas(self) -> Any:
        """Return all rows as a pandas DataFrame, ordered by list and rank."""
        with self._open_relation() as relation:
            return relation.df()

    def to_polars(self) -> Any:
        """Return all rows as a Polars DataFrame, ordered by list and rank."""
        with self._open_relation() as relation:
            return relation.pl()

    def to_spark(self) -> Any:
        """Return the run's table as a Spark DataFrame, without collecting any row."""
        engine_class = get_engine_class(self._location.connection)
        if not engine_class.supports_spark_frames or self._location.output_directory:
            raise InputError(f"This run's {self.name} is not a Spark table. Use to_pandas() or to_polars().")
        # The DataFrame needs its session after this call returns.
        self._location.connection = engine_class.keep_session_open(self._location.connection)
        with self._open_table() as (workspace, table):
            return workspace.engine.get_spark_frame(table)

    def head(self, count: int = PREVIEW_ROW_COUNT) -> list[Row]:
        """Return the first `count` rows as dictionaries."""
        with self._open_table() as (workspace, table):
            return workspace.fetch_rows(self._select_ordered_rows(table, int(count)))

    def __len__(self) -> int:
        with self._open_table() as (workspace, table):
            return _fetch_row_count(workspace, table)

    def __repr__(self) -> str:
        return format_text_table(*self._fetch_preview())

    def _repr_html_(self) -> str:
        return format_html_table(*self._fetch_preview())

    def _fetch_preview(self) -> tuple[str, list[Row]]:
        with self._open_table() as (workspace, table):
            caption = f"{self.name} of run {self.run_id}: {_fetch_row_count(workspace, table):,} rows"
            return caption, workspace.fetch_rows(self._select_ordered_rows(table, PREVIEW_ROW_COUNT))

    def _select_ordered_rows(self, table: exp.Table, limit: int | None) -> Query:
        return Query("ordered_result", result=table, order_columns=RESULT_SCHEMAS[self.name].sort_columns, limit=limit)

    @contextmanager
    def _open_table(self) -> Iterator[tuple[Workspace, exp.Table]]:
        output_directory = self._location.output_directory
        # An output directory is local, so the default engine reads it, whichever engine wrote it.
        connection = ConnectionOptions() if output_directory else self._location.connection
        with redact_exceptions(), open_workspace(connection) as workspace:
            table = open_run(workspace, output_directory, self.run_id).open_table(self.name)
            if table is None:
                raise InputError(f"Table {self.name} of run {self.run_id} was not found. Rerun the command.")
            yield workspace, table

    @contextmanager
    def _open_relation(self) -> Iterator[duckdb.DuckDBPyRelation]:
        with self._open_table() as (workspace, table):
            sql = workspace.render_query(self._select_ordered_rows(table, None))
            with workspace.engine.open_local_relation(sql) as relation:
                yield relation


def _fetch_row_count(workspace: Workspace, table: exp.Table) -> int:
    return int(workspace.fetch_row(count_rows(table))["row_count"])
