"""A stored result that is being exported, and the queries that format its rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import Any

from sqlglot import exp

from ssnm_sql.engines.data import Column
from ssnm_sql.store.results import RESULT_SCHEMAS, ResultSchema
from ssnm_sql.templating.query import Query
from ssnm_sql.workspace import Workspace, progress_log

BATCH_CHARACTERS = 2**19
PROGRESS_INTERVAL_SECONDS = 3
# Only the results of `run` can be exported.
EXPORTED_SCHEMAS = {name: schema for name, schema in RESULT_SCHEMAS.items() if schema.command == "run"}


@dataclass(frozen=True)
class ExportedResult:
    """The result `name` of a stored run."""

    workspace: Workspace
    run_id: str
    name: str
    table: exp.Table
    columns: Sequence[Column]
    row_count: int

    @property
    def schema(self) -> ResultSchema:
        return EXPORTED_SCHEMAS[self.name]

    def build_json_lists(self) -> Query:
        """Return a query of (list_key, content, row_count), where content is one list as a JSON object."""
        return Query(
            "json_lists",
            result=self.table,
            key_columns=self.schema.key_columns,
            candidate_column=self.schema.candidate_column,
            score_column=self.schema.score_column,
            candidate_role=self.schema.candidate_role,
        )

    def build_csv_lists(self) -> Query:
        """Return a query of (content, row_count), where content is the rows of one list as CSV."""
        key_columns = self.schema.key_columns
        return Query("csv_lists", result=self.table, columns=self.columns, key_columns=key_columns, run_id=self.run_id)

    def stream_batches(self, query: Query) -> Iterator[list[Sequence[Any]]]:
        """Yield the rows of `query` in batches of about BATCH_CHARACTERS, and log the progress.

        The last two columns of `query` must be content and row_count.
        """
        batch: list[Sequence[Any]] = []
        batch_characters, streamed_row_count, last_report_time = 0, 0, monotonic()
        for row in self.workspace.engine.stream_rows(self.workspace.render_query(query)):
            content, row_count = row[-2], row[-1]
            batch.append(row)
            batch_characters += len(content)
            streamed_row_count += row_count
            if batch_characters >= BATCH_CHARACTERS:
                yield batch
                batch, batch_characters = [], 0
                if monotonic() - last_report_time > PROGRESS_INTERVAL_SECONDS:
                    last_report_time = monotonic()
                    step = f"{self.name}: {streamed_row_count:,} of {self.row_count:,} rows"
                    progress_log.info("%s", step, extra={"step": step})
        if batch:
            yield batch
