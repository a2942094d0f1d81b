"""The state of one job on an engine: its work tables, and the duration of each step."""

import logging
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import count
from typing import Any

from sqlglot import exp

from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines import open_engine
from ssnm_sql.engines.base import Engine
from ssnm_sql.engines.data import Row
from ssnm_sql.errors import EngineError
from ssnm_sql.templating import query as templates
from ssnm_sql.templating.dialect import SPARK
from ssnm_sql.templating.query import Query, Rows

EngineFactory = Callable[[ConnectionOptions, str], Engine]

RUN_ID_TIME_FORMAT = "%Y%m%d_%H%M%S"

# Each log record has a `step` attribute. The record for the end of a step also has `seconds`.
progress_log = logging.getLogger("ssnm_sql.progress")


@dataclass(frozen=True)
class Workspace:
    """Renders queries and runs them on `engine` for the run `run_id`."""

    engine: Engine
    run_id: str
    step_seconds: dict[str, float] = field(default_factory=dict)
    # By source. Files are listed only once, because a remote directory is slow to list and may change during the job.
    file_listings: dict[str, Any] = field(default_factory=dict)
    _work_tables: list[exp.Table] = field(default_factory=list)
    _name_counter: Iterator[int] = field(default_factory=lambda: count(1))

    @property
    def is_dry_run(self) -> bool:
        """Whether statements are only recorded, as for `render`. Queries then return no rows."""
        return self.engine.is_dry_run

    @property
    def on_spark(self) -> bool:
        """The `on_spark` argument of templates and macros. Python code must use the engine's capabilities instead."""
        return self.engine.dialect == SPARK

    @contextmanager
    def track_step(self, name: str) -> Iterator[None]:
        """Log and time the block as the step `name`, and attribute its engine errors to that step."""
        start_time = time.perf_counter()
        progress_log.info("%s", name, extra={"step": name})
        self.engine.start_step(name)
        try:
            yield
        except EngineError as error:
            error.step = error.step or name
            raise
        seconds = time.perf_counter() - start_time
        self.step_seconds[name] = round(self.step_seconds.get(name, 0) + seconds, 3)
        progress_log.info("%s done in %.1f s", name, seconds, extra={"step": name, "seconds": seconds})

    @contextmanager
    def open_scope(self) -> Iterator["Workspace"]:
        """Provide a nested workspace whose work tables are dropped when the block completes."""
        scope = replace(self, _work_tables=[])
        yield scope
        for table in scope._work_tables:
            self.engine.drop_work_table(table)

    def run_concurrently(self, *jobs: Callable[[], Any]) -> list[Any]:
        """Return the results of `jobs`, which must be independent of each other and must not start a step."""
        return self.engine.run_concurrently(jobs)

    def render_query(self, query: Query) -> str:
        """Return the Spark SQL text of `query`."""
        return templates.render_query(query, on_spark=self.on_spark)

    def create_unique_name(self, name: str) -> str:
        """Return `name` with a prefix that makes it unique in this job."""
        return f"w{next(self._name_counter)}_{name}"

    def track_table(self, table: exp.Table) -> exp.Table:
        """Register the work table `table` with the current scope, and return it."""
        self._work_tables.append(table)
        return table

    def materialize(self, rows: Rows) -> exp.Table:
        """Return `rows` as a table. A query is stored in a new work table."""
        if isinstance(rows, exp.Table):
            return rows
        table = self.engine.create_work_table(self.create_unique_name(rows.name), self.render_query(rows))
        return self.track_table(table)

    def drop_table(self, table: exp.Table) -> None:
        """Drop the work table `table` before its scope ends."""
        self._work_tables.remove(table)
        self.engine.drop_work_table(table)

    def fetch_rows(self, query: Query) -> list[Row]:
        """Return all rows of `query`, which must be small enough to fit in memory."""
        return self.engine.fetch_rows(self.render_query(query))

    def fetch_row(self, query: Query) -> Row:
        """Return the first row of `query`, or an empty dictionary if it has none, as in a dry run."""
        return next(iter(self.fetch_rows(query)), {})


@contextmanager
def open_workspace(connection: ConnectionOptions, create_engine: EngineFactory = open_engine) -> Iterator[Workspace]:
    """Provide a workspace with a new run id, on the engine that `create_engine` returns for `connection`."""
    now = datetime.now(UTC)
    # The milliseconds sort run ids by start time, and the random suffix makes them unique.
    run_id = f"{now:{RUN_ID_TIME_FORMAT}}_{now.microsecond // 1000:03}{secrets.token_hex(3)}"
    with closing(create_engine(connection, f"ssnm_{run_id}")) as engine:
        yield Workspace(engine, run_id)


def parse_start_time(run_id: str) -> datetime:
    """Return the start time that `run_id` encodes, to the second."""
    return datetime.strptime(run_id.rpartition("_")[0], RUN_ID_TIME_FORMAT).replace(tzinfo=UTC)
