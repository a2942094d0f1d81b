"""The `rollback` command: publishes an earlier run again."""

from collections.abc import Mapping

from ssnm_sql.config.commands import RollbackSettings
from ssnm_sql.errors import InputError, format_suggestion
from ssnm_sql.store.catalog import RunCatalog, get_pointer_name
from ssnm_sql.store.lock import acquire_lock
from ssnm_sql.store.record import RunRecord
from ssnm_sql.workspace import open_workspace

LOCK_TIMEOUT_SECONDS = 60


def rollback(settings: RollbackSettings) -> RunRecord:
    """Publish the run `settings.to`, by default the predecessor of the published run, and return its record."""
    with open_workspace(settings.connection) as workspace:
        workspace.engine.open_schema(create=False)
        catalog = RunCatalog(workspace.engine)
        # Validate before locking as well, because the lock cannot be created in a schema that does not exist.
        _resolve_target(catalog, settings)
        with acquire_lock(catalog, LOCK_TIMEOUT_SECONDS):
            target, published_id = _resolve_target(catalog, settings)
            catalog.reject_external_objects([get_pointer_name("run"), *target.outputs])
            catalog.publish_run("run", target.run_id, published_id)
        return target


def _resolve_target(catalog: RunCatalog, settings: RollbackSettings) -> tuple[RunRecord, str | None]:
    """Return the record of the run to publish, and the id of the run that it replaces."""
    published_id, schema = catalog.resolve_views("run"), settings.connection.schema
    records = {
        record.run_id: record
        for record in catalog.list_records()
        if record.command == "run" and record.status == "succeeded"
    }
    target_id = settings.to or _get_previous_run_id(records, published_id, schema)
    if target_id not in records:
        suggestion = format_suggestion(target_id, records)
        raise InputError(f"Schema {schema} has no finished run {target_id}.{suggestion} See `ssnm-sql runs`.")
    return records[target_id], published_id


def _get_previous_run_id(records: Mapping[str, RunRecord], published_id: str | None, schema: str) -> str:
    published = records.get(published_id or "")
    previous_id = published.previous_run_id if published else None
    if previous_id is None or previous_id not in records:
        raise InputError(f"Schema {schema} has no previous run. Pass --to with an id that `ssnm-sql runs` lists.")
    return previous_id
