"""The interface through which a command stores and publishes its results."""

from abc import ABC, abstractmethod
from types import TracebackType
from typing import Self

from sqlglot import exp

from ssnm_sql.config.commands import PublishSettings
from ssnm_sql.store.record import RunRecord, format_current_time
from ssnm_sql.store.results import PUBLIC_RESULTS, require_declared_table
from ssnm_sql.store.sample import is_sample_file
from ssnm_sql.store.stored import StoredRun
from ssnm_sql.templating.query import Query
from ssnm_sql.workspace import Workspace


class Destination(ABC):
    """A context manager that stores the tables of the run `record`. Readers see them only after `publish`."""

    def __init__(self, workspace: Workspace, settings: PublishSettings, record: RunRecord) -> None:
        self.workspace = workspace
        self.options = settings.publishing
        self.record = record
        self.previous: RunRecord | None = None
        self.tables: dict[str, exp.Table] = {}
        record.step_seconds = workspace.step_seconds
        record.input_is_sample = is_sample_file(settings.ingest.input)

    def __enter__(self) -> Self:
        try:
            with self.workspace.track_step("prepare"):
                self._prepare()
        except BaseException as error:
            self._clean_up(error)
            raise
        return self

    def __exit__(self, error_type: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._clean_up(error)

    @property
    def public_names(self) -> list[str]:
        """The names of the public results stored so far."""
        return [name for name in self.tables if name in PUBLIC_RESULTS[self.record.command]]

    @property
    def reserved_names(self) -> set[str]:
        """The public names that this run is known to publish, including those not yet stored."""
        if self.record.command != "run":
            return set(PUBLIC_RESULTS[self.record.command])
        return {f"similar_{self.record.settings['based_on']}", "recommendations", *self.public_names}

    def store(self, name: str, query: Query) -> exp.Table:
        """Store the rows of `query` as the table `name`, which store/results.py must declare."""
        require_declared_table(self.record.command, name)
        self.tables[name] = self._store_table(name, query)
        return self.tables[name]

    def _finish_record(self) -> None:
        self.record.status = "succeeded"
        self.record.finished_at = format_current_time()
        self.record.previous_run_id = self.previous.run_id if self.previous else None

    @abstractmethod
    def _prepare(self) -> None:
        """Recover from stale runs, reject name conflicts with external objects, and set `previous`."""

    def open_run(self, record: RunRecord) -> StoredRun:
        """Open the stored run `record`. Every destination that sets `previous` implements this."""
        raise NotImplementedError

    @abstractmethod
    def _store_table(self, name: str, query: Query) -> exp.Table:
        """Write the rows of `query` as the table `name`, and return that table."""

    @abstractmethod
    def publish(self) -> None:
        """Commit the record, and make the stored results visible to readers."""

    @abstractmethod
    def _clean_up(self, error: BaseException | None) -> None:
        """Release resources. `error` is the exception that ended the run, if any."""
