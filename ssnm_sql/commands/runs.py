"""The `runs` command: lists the stored runs."""

from dataclasses import dataclass

from ssnm_sql.config.commands import ConnectionSettings
from ssnm_sql.store.catalog import RUNNING_MARKER, RunCatalog
from ssnm_sql.store.record import RunRecord
from ssnm_sql.store.results import PUBLIC_RESULTS, RECORD_TABLE
from ssnm_sql.workspace import open_workspace, parse_start_time


@dataclass(frozen=True)
class Runs:
    """The runs of one schema."""

    # The id of the published run, by command.
    published: dict[str, str]
    # Newest first.
    runs: list[RunRecord]


def runs(settings: ConnectionSettings) -> Runs:
    """Return the finished and unfinished runs in the schema of `settings`."""
    with open_workspace(settings.connection) as workspace:
        catalog = RunCatalog(workspace.engine)
        unfinished_records = [
            RunRecord(run_id, command="", started_at=parse_start_time(run_id).isoformat())
            for run_id, object_names in catalog.list_objects_by_run().items()
            if RUNNING_MARKER in object_names and RECORD_TABLE not in object_names
        ]
        published_ids = {command: run_id for command in PUBLIC_RESULTS if (run_id := catalog.get_published_id(command))}
        records = [*catalog.list_records(), *unfinished_records]
    return Runs(published_ids, sorted(records, key=lambda record: record.run_id, reverse=True))
