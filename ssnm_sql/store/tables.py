"""Publishes results as tables in a schema, by repointing views."""

import logging
from contextlib import suppress

from sqlglot import exp

from ssnm_sql.errors import SsnmError
from ssnm_sql.redaction import sanitize_text
from ssnm_sql.store.catalog import RUNNING_MARKER, RunCatalog, get_object_name, get_pointer_name
from ssnm_sql.store.destination import Destination
from ssnm_sql.store.lock import describe_process
from ssnm_sql.store.pruning import drop_objects, prune_runs
from ssnm_sql.store.record import RunRecord, format_current_time
from ssnm_sql.store.results import RECORD_TABLE
from ssnm_sql.store.stored import RunInSchema, StoredRun
from ssnm_sql.templating.query import Query

MAX_ERROR_LENGTH = 2000

log = logging.getLogger("ssnm_sql")


class TableDestination(Destination):
    """Store a run as tables in --schema."""

    _is_prepared = False

    @property
    def _catalog(self) -> RunCatalog:
        return RunCatalog(self.workspace.engine)

    def _get_object_name(self, name: str) -> str:
        return get_object_name(self.record.run_id, name)

    def _prepare(self) -> None:
        engine, command = self.workspace.engine, self.record.command
        engine.open_schema(create=True)
        self._catalog.reject_external_objects({get_pointer_name(command), *self.reserved_names})
        if engine.needs_view_probe:
            self._catalog.require_views(self._get_object_name(RUNNING_MARKER))
            self._catalog.require_alter_permission({get_pointer_name(command), *self.reserved_names})
        self._is_prepared = True
        engine.set_view(self._get_object_name(RUNNING_MARKER), None, describe_process(), exists=False)
        self._catalog.resolve_views(command)
        self.previous = self._catalog.get_published_record(command)

    def open_run(self, record: RunRecord) -> StoredRun:
        return RunInSchema(self.workspace, record)

    def _store_table(self, name: str, query: Query) -> exp.Table:
        return self.workspace.engine.create_stored_table(
            self._get_object_name(name), self.workspace.render_query(query)
        )

    def publish(self) -> None:
        engine = self.workspace.engine
        with self.workspace.track_step("publish"):
            if not {self._get_object_name(name) for name in self.tables} <= engine.list_stored_names():
                raise SsnmError("This run's tables were pruned while it was running. Increase --dead-after-hours.")
            self._catalog.reject_external_objects({get_pointer_name(self.record.command), *self.public_names})
            self._finish_record()
            self.record.previous_run_id = self._catalog.get_published_id(self.record.command)
            self.record.outputs = {name: f"{engine.connection.schema}.{name}" for name in self.public_names}
            self.store(RECORD_TABLE, Query("run_record", record=self.record))
            self._catalog.publish_run(self.record.command, self.record.run_id, self.record.previous_run_id)

    def _clean_up(self, error: BaseException | None) -> None:
        if not self._is_prepared:
            return
        engine, run_id = self.workspace.engine, self.record.run_id
        try:
            if error is not None:
                self._record_failure(error)
            # The marker is dropped last, so that pruning can find the work tables after a crash.
            engine.drop_work_tables()
            engine.drop_object(engine.qualify_name(self._get_object_name(RUNNING_MARKER)), is_view=True)
            if not isinstance(error, KeyboardInterrupt):
                prune_runs(self._catalog, self.options, self.record.command)
        except SsnmError as cleanup_error:
            if error is None:
                log.warning("Run %s is published, but clean-up is left to a later run: %s", run_id, cleanup_error)

    def _record_failure(self, error: BaseException) -> None:
        """Replace the tables of an unrecorded run with a record of `error`."""
        catalog, record = self._catalog, self.record
        names = catalog.list_objects_by_run()[record.run_id] - {RUNNING_MARKER}
        if RECORD_TABLE in names:
            # The run is complete and audited, and may already be published, so it is kept.
            catalog.resolve_views(record.command)
            return
        drop_objects(catalog, {record.run_id: names})
        record.status, record.finished_at, record.outputs = "failed", format_current_time(), {}
        record.error = (
            "Interrupted." if isinstance(error, KeyboardInterrupt) else sanitize_text(str(error))[:MAX_ERROR_LENGTH]
        )
        with suppress(SsnmError):
            self.store(RECORD_TABLE, Query("run_record", record=record))
