"""Drops expired runs, and the temporary objects of stale runs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from ssnm_sql.config.operations import PublishOptions
from ssnm_sql.store.catalog import RUNNING_MARKER, RunCatalog, get_object_name, get_pointer_name
from ssnm_sql.store.lock import LockedError, acquire_lock, has_process_exited
from ssnm_sql.store.record import RunRecord
from ssnm_sql.store.results import PUBLIC_RESULTS, RECORD_TABLE
from ssnm_sql.workspace import parse_start_time

WORK_TABLE_NAME = re.compile(r"w\d")


def prune_runs(catalog: RunCatalog, options: PublishOptions, command: str = "run") -> None:
    """Apply the retention `options` to `catalog`. The published results of `run` and of `command` never expire."""
    # Only the objects listed here are dropped, so a run that starts or publishes later is not affected.
    objects = catalog.list_objects_by_run()
    records = catalog.list_records()
    unfinished = {run_id for run_id, names in objects.items() if RUNNING_MARKER in names or RECORD_TABLE not in names}
    stale = {run_id for run_id in unfinished if _is_stale(catalog, run_id, objects[run_id], options)}
    expired = (set(_list_expired_ids(records, options)) & objects.keys()) - unfinished
    if not stale and not expired:
        return
    with suppress(LockedError):  # Pruning is left to a later run.
        with acquire_lock(catalog, timeout_seconds=0):
            outdated = {run_id for run_id in expired if _is_outdated(run_id, options)}
            for record in records:
                if record.run_id in outdated and record.command not in ("run", command):
                    _unpublish_result(catalog, record, (objects.keys() - unfinished) | stale)
            protected = _list_protected_ids(catalog, records, outdated)
            # Without its record a run cannot be rolled back to, so its other tables need no lock.
            drop_objects(catalog, dict.fromkeys(expired - protected, (RECORD_TABLE,)))
        names_to_drop = {run_id: objects[run_id] - {RECORD_TABLE} for run_id in (expired - protected) | stale}
        for run_id in stale:
            if RECORD_TABLE in objects[run_id] or run_id in protected:
                names_to_drop[run_id] = set(filter(_is_temporary, objects[run_id]))
        drop_objects(catalog, names_to_drop)


def _get_age_hours(run_id: str) -> float:
    return (datetime.now(UTC) - parse_start_time(run_id)).total_seconds() / 3600


def _is_outdated(run_id: str, options: PublishOptions) -> bool:
    return _get_age_hours(run_id) > options.keep_days * 24


def _is_stale(catalog: RunCatalog, run_id: str, names: set[str], options: PublishOptions) -> bool:
    if _get_age_hours(run_id) >= options.dead_after_hours:
        return True
    return RUNNING_MARKER in names and has_process_exited(
        catalog.fetch_first_row(get_object_name(run_id, RUNNING_MARKER))
    )


def _list_expired_ids(newest_first: Sequence[RunRecord], options: PublishOptions) -> Iterator[str]:
    run_counts: Counter[tuple[str, str]] = Counter()
    for record in newest_first:
        group = (record.command, record.status)
        run_counts[group] += 1
        if run_counts[group] > options.keep_runs or _is_outdated(record.run_id, options):
            yield record.run_id


def _unpublish_result(catalog: RunCatalog, record: RunRecord, ended_run_ids: set[str]) -> None:
    """Drop the views that show `record`. `ended_run_ids` are the runs that can no longer publish."""
    engine = catalog.engine
    # The pointer is dropped last, so that a later run completes an interrupted removal.
    views = [
        view
        for view in (*PUBLIC_RESULTS[record.command], get_pointer_name(record.command))
        if view in engine.list_stored_names()
    ]
    definitions = engine.get_managed_definitions(views)
    outdated_views = [view for view in views if record.run_id in definitions.get(view, "")]
    if not outdated_views:
        return
    for view in outdated_views:
        engine.drop_object(engine.qualify_name(view), is_view=True)
    # Publishing takes no lock, so a concurrent run may have repointed a view just before it was dropped.
    for other in catalog.list_records():
        if (other.command, other.status) == (record.command, "succeeded") and other.run_id not in ended_run_ids:
            catalog.publish_run(other.command, other.run_id, record.run_id)
            break


def _list_protected_ids(catalog: RunCatalog, records: Sequence[RunRecord], outdated: set[str]) -> set[str]:
    """Return the published runs, their predecessors unless `outdated`, and the runs that a view still reads."""
    published = {run_id for command in PUBLIC_RESULTS if (run_id := catalog.get_published_id(command))}
    previous = {record.previous_run_id for record in records if record.run_id in published and record.previous_run_id}
    return published | (previous - outdated) | catalog.list_visible_run_ids()


def _is_temporary(name: str) -> bool:
    return name == RUNNING_MARKER or WORK_TABLE_NAME.match(name) is not None


def drop_objects(catalog: RunCatalog, names_by_run: Mapping[str, Iterable[str]]) -> None:
    """Drop the objects in `names_by_run` from `catalog`, except those that ssnm-sql does not manage."""
    engine = catalog.engine
    is_view = {
        get_object_name(run_id, name): name == RUNNING_MARKER
        for run_id, names in names_by_run.items()
        for name in names
    }
    # Markers are dropped last, so that a later run can complete an interrupted removal.
    for name in sorted(engine.get_managed_definitions(is_view), key=is_view.__getitem__):
        engine.drop_object(engine.qualify_name(name), is_view=is_view[name])
