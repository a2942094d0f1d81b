"""Runs statements on a SparkSession."""

import atexit
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import duckdb
from sqlglot import exp

from ssnm_sql.config.operations import ConnectionOptions
from ssnm_sql.engines.base import STREAM_BATCH_ROWS, Engine, T, sql_log
from ssnm_sql.engines.data import Column, Relation, Row
from ssnm_sql.engines.spark import session_state
from ssnm_sql.engines.spark.error_translation import translate_errors
from ssnm_sql.engines.spark.resources import Resources
from ssnm_sql.engines.spark.session import acquire_session
from ssnm_sql.errors import EngineError, InputError
from ssnm_sql.templating import dialect

# A cluster may reject any of these. With the default parser settings, results do not depend on them.
SESSION_SETTINGS = {
    "spark.sql.variable.substitute": "false",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.legacy.parquet.nanosAsLong": "true",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.session.timeZone": "UTC",
    # The JVM does not compile longer methods.
    "spark.sql.codegen.hugeMethodLimit": "8000",
    "spark.sql.broadcastTimeout": "86400",
    "spark.sql.codegen.aggregate.map.twolevel.partialOnly": "false",
}


class SparkClient(Engine):
    """The part of the Spark engine that owns the session, its settings and its temporary views."""

    dialect = dialect.SPARK
    supports_spark_frames = True

    def __init__(self, connection: ConnectionOptions, work_prefix: str) -> None:
        super().__init__(connection, work_prefix)
        self._job_description = "ssnm-sql"
        self._needs_metastore = False
        self.resources = Resources(self.get_setting, self.count_running_cores)

    @classmethod
    def keep_session_open(cls, connection: ConnectionOptions) -> ConnectionOptions:
        cleanup = ExitStack()
        session = acquire_session(connection, cleanup, needs_metastore=True)
        atexit.register(cleanup.close)
        return replace(connection, session=session)

    def require_metastore(self) -> None:
        self._needs_metastore = True

    @cached_property
    def session(self) -> Any:
        """The SparkSession, which is acquired and configured on first use."""
        session = acquire_session(self.connection, self.cleanup, needs_metastore=self._needs_metastore)
        self.cleanup.enter_context(session_state.apply_settings(session, {**SESSION_SETTINGS, **self.connection.conf}))
        return session

    def _get_writable_session(self) -> Any:
        return self.session

    def start_step(self, description: str) -> None:
        self._job_description = f"ssnm-sql: {description}"

    @contextmanager
    def use_session(self, statement: str) -> Iterator[Any]:
        """Provide the session for calls whose jobs are labeled and cancelable, and whose errors cite `statement`."""
        session = self.session
        with session_state.track_jobs(session, self.work_prefix, self._job_description), translate_errors(statement):
            yield session

    def override_settings(self, settings: Mapping[str, str]) -> AbstractContextManager[None]:
        """Temporarily apply `settings`, which must affect only speed. The caller's --conf takes precedence."""
        return session_state.apply_settings(self.session, {**settings, **self.connection.conf})

    def get_setting(self, key: str) -> str | None:
        """Return the value of the setting `key`, or None if it is unset or the cluster hides it."""
        with suppress(EngineError), self.use_session(key) as session:
            return session.conf.get(key, None)  # type: ignore[no-any-return]
        return None

    def has_min_version(self, *version: int) -> bool:
        """Return whether Spark's version is at least `version`, such as 4, 3."""
        return tuple(map(int, re.findall(r"\d+", self.session.version))) >= version

    def count_running_cores(self) -> int:
        """Return Spark's default parallelism. A Connect client can read it only from the splits of a range."""
        plan = self.run_statement("explain select * from range(1)")[0]["plan"]
        match = re.search(r"splits=(?:Some\()?(\d+)", plan)
        return int(match[1]) if match else 1

    def translate_query(self, query: str) -> str:
        return query

    def run_statement(self, statement: str) -> list[Row]:
        with self.use_session(statement) as session:
            return [row.asDict() for row in session.sql(statement).collect()]

    def run_concurrently(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        # Only this thread receives signals. It cancels the jobs of the other threads, which have the same tag.
        with self.use_session(""), ThreadPoolExecutor(len(jobs)) as pool:
            return list(pool.map(lambda job: job(), jobs))

    def stream_rows(self, query: str) -> Iterator[Sequence[Any]]:
        sql_log.debug("%s;", query)
        with self.use_session(query) as session:
            rows = session.sql(query).toLocalIterator()
        while True:
            # `use_session` defers signals, so it must exit before control returns to the caller.
            with self.use_session(query):
                batch = list(islice(rows, STREAM_BATCH_ROWS))
            if not batch:
                return
            yield from batch

    @contextmanager
    def open_local_relation(self, query: str) -> Iterator[duckdb.DuckDBPyRelation]:
        with self.use_session(query) as session:
            arrow_table = _collect_as_arrow(session.sql(query))
        with duckdb.connect() as database:
            yield database.from_arrow(arrow_table)

    def get_spark_frame(self, table: exp.Table) -> Any:
        return self.session.table(self.format_table_name(table))

    def get_column_types(self, query: str) -> list[tuple[str, str]]:
        """Return the name and the Spark SQL type of each column of `query`, without running it."""
        with self.use_session(query) as session:
            return list(session.sql(query).dtypes)

    def describe_table(self, table: exp.Table) -> Relation:
        return Relation(table, self.describe_query(f"select * from {self.format_table_name(table)}"))

    def describe_query(self, query: str) -> Sequence[Column]:
        return [Column.from_engine_type(name, engine_type) for name, engine_type in self.get_column_types(query)]

    def reserve_temporary_view(self, name: str) -> exp.Table:
        """Return a view name that ends with `name`. The view of that name is dropped when the engine closes."""
        view = dialect.build_table(f"{self.work_prefix}_{name}")
        _ = self.session  # cleanup runs in reverse order, so the view is dropped before the session stops
        self.cleanup.callback(self._drop_temporary_view, view)
        return view

    def create_temporary_view(self, name: str, query: str) -> exp.Table:
        """Return a temporary view of `query`, whose name ends with `name`."""
        view = self.reserve_temporary_view(name)
        self.execute_statement(f"create or replace temporary view {self.format_table_name(view)} as\n{query}")
        return view

    def _drop_temporary_view(self, view: exp.Table) -> None:
        with suppress(EngineError, InputError), self.use_session("") as session:
            session.catalog.dropTempView(view.name)


def _collect_as_arrow(frame: Any) -> Any:
    """Return `frame` as an Arrow table. toPandas would round large integer ids in a column that has NULLs."""
    if hasattr(type(frame), "toArrow"):  # added in Spark 4
        return frame.toArrow()
    import pyarrow

    rows = frame.collect()
    return pyarrow.table({name: [row[index] for row in rows] for index, name in enumerate(frame.columns)})
