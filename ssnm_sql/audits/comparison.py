"""Compares a run with the published run that it would replace, and records the changes."""

from collections.abc import Mapping, Sequence

from sqlglot import exp

from ssnm_sql.audits.coverage import check_coverage, get_users_covered
from ssnm_sql.audits.invariants import AuditInputs
from ssnm_sql.audits.new_rows import check_new_rows
from ssnm_sql.audits.overlap import measure_overlaps
from ssnm_sql.audits.regressions import check_input, is_new_batch
from ssnm_sql.audits.rule_sources import check_rule_sources
from ssnm_sql.audits.violation import Violation
from ssnm_sql.config.operations import AuditOptions
from ssnm_sql.errors import AuditError, EngineError
from ssnm_sql.run_statistics import AuditStatistics
from ssnm_sql.store.record import RunRecord
from ssnm_sql.store.stored import StoredRun


def compare_with_published(
    published: StoredRun,
    current: RunRecord,
    tables: Mapping[str, exp.Table],
    inputs: AuditInputs,
    options: AuditOptions,
) -> None:
    """Compare the `inputs` and `tables` of `current` with `published`, and record the changes in `current`.

    Raise AuditError if an audit fails, unless `options` has --accept-drop.
    """
    previous = published.record
    violations: list[Violation] = []
    # The record of a rendered script has zero counts, so it is not a baseline.
    is_baseline = not previous.input_is_sample and previous.statistics.read.rows_read > 0
    try:
        overlaps = measure_overlaps(published, current, tables, inputs)
        if is_baseline and current.command != "recommend":
            violations += check_new_rows(published, current, inputs)
    except EngineError as error:
        # This is a violation rather than an error, so that --accept-drop can replace a corrupt result.
        overlaps = {}
        violations.append(Violation("known_ids", f"The published result cannot be read: {error.reason}"))
    current.compared_with = previous.run_id
    current.changed = {
        name: round(1 - overlap.retained_count / overlap.published_count, 4)
        for name, overlap in overlaps.items()
        if name in tables
    }
    if not is_baseline:
        return
    if current.command == "run" and not current.settings["top_n"]:
        current.add_statistics(AuditStatistics(earlier_users_covered=get_users_covered(previous)))
    violations += check_input(previous, current, overlaps)
    violations += check_rule_sources(previous, current, options.max_drop, is_new_batch=is_new_batch(current, overlaps))
    violations += check_coverage(previous, current, options.max_drop)
    if violations and not options.accept_drop:
        raise _create_audit_error(previous, current, violations)
    current.accepted = [violation.message for violation in violations]


def _create_audit_error(previous: RunRecord, current: RunRecord, violations: Sequence[Violation]) -> AuditError:
    audits = ", ".join(dict.fromkeys(violation.audit for violation in violations))
    messages = " ".join(violation.message for violation in violations)
    destination_option = "--output (or --schema, for tables)" if current.settings["output"] else "--schema"
    return AuditError(
        f"Audit {audits} failed, so nothing was published. Compared with run {previous.run_id}: {messages} "
        f"Check that the files or tables are complete. To keep both results, use another {destination_option}. "
        "To replace the published result, pass --accept-drop."
    )
