"""Checks a result by itself, and against the published result that it would replace."""

from ssnm_sql.audits.comparison import compare_with_published
from ssnm_sql.audits.invariants import AuditInputs, check_invariants
from ssnm_sql.config.operations import AuditOptions
from ssnm_sql.store.destination import Destination

__all__ = ["AuditInputs", "audit_results"]


def audit_results(destination: Destination, inputs: AuditInputs, options: AuditOptions) -> None:
    """Raise AuditError unless the results stored in `destination`, computed from `inputs`, may be published."""
    workspace, record = destination.workspace, destination.record
    with workspace.track_step("audit"):
        if destination.previous:
            compare_with_published(
                destination.open_run(destination.previous), record, destination.tables, inputs, options
            )
        check_invariants(workspace, destination.tables, inputs, record)
