"""Stores the results of a run, and publishes them atomically after they have been audited."""

from ssnm_sql.config.commands import PublishSettings
from ssnm_sql.store.destination import Destination
from ssnm_sql.store.files import FileDestination
from ssnm_sql.store.record import RunRecord
from ssnm_sql.store.tables import TableDestination
from ssnm_sql.workspace import Workspace

__all__ = ["Destination", "create_destination"]


def create_destination(workspace: Workspace, settings: PublishSettings, record: RunRecord) -> Destination:
    """Return the destination of the run `record`: a directory if `settings` has --output, and otherwise a schema."""
    destination_class = FileDestination if settings.publishing.output else TableDestination
    return destination_class(workspace, settings, record)
