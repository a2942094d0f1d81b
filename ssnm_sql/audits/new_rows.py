"""Audits the interactions added since the published run, which are too few to change the totals of a long history."""

from collections.abc import Iterator
from dataclasses import dataclass

from ssnm_sql.audits.invariants import AuditInputs
from ssnm_sql.audits.overlap import build_published_ids_query
from ssnm_sql.audits.violation import Violation
from ssnm_sql.store.record import RunRecord
from ssnm_sql.store.stored import StoredRun
from ssnm_sql.templating.query import Query

# Swapped or reformatted ids are a violation from this share of the new interactions, and this many distinct ids.
MIN_MISMATCHED_SHARE = 0.25
MIN_MISMATCHED_IDS = 5
# Other new ids are a violation from this share, unless their share in the preceding period exceeded the baseline limit.
MIN_NEW_ID_SHARE = 0.9
MAX_BASELINE_SHARE = 0.5
# Fewer new ids can be valid: a product launch, or a day on which a small shop has no returning users.
MIN_NEW_IDS = {"user": 50, "item": 10}


@dataclass(frozen=True)
class IdCounts:
    """A row of new_row_counts.sql, which describes the fields."""

    role: str
    id_status: str
    id_count: int
    example_id: str | None
    new_count: int
    later_count: int
    baseline_count: int
    baseline_first_count: int


def check_new_rows(published: StoredRun, current: RunRecord, audit_inputs: AuditInputs) -> Iterator[Violation]:
    """Yield a violation for each id column that is invalid in the rows that `current` added to `published`."""
    growth = current.statistics.interactions.interactions - published.record.statistics.interactions.interactions
    id_counts = _count_new_rows(published, current, audit_inputs)
    for role in ("user", "item"):
        by_status = {counts.id_status: counts for counts in id_counts if counts.role == role}
        if message := _check_mismatched_ids(role, by_status, growth) or _check_new_ids(role, by_status):
            yield Violation("valid_new_rows", message)


def _count_new_rows(published: StoredRun, current: RunRecord, audit_inputs: AuditInputs) -> list[IdCounts]:
    previous_time, current_time = published.record.statistics.read.newest_time, current.statistics.read.newest_time
    start_time = duration = None
    if previous_time is not None and current_time is not None and current_time > previous_time:
        # Recorded times are truncated to whole seconds.
        start_time, duration = previous_time + 1, current_time - previous_time
    item_statistics = published.open_table("item_statistics")
    if start_time is None and item_statistics is None:
        return []
    query = Query(
        "new_row_counts",
        interactions=audit_inputs.interactions,
        users=audit_inputs.users,
        items=audit_inputs.items,
        published_users=build_published_ids_query(published, "user"),
        item_statistics=item_statistics,
        start_time=start_time,
        duration=duration,
    )
    return [IdCounts(**row) for row in published.workspace.fetch_rows(query)]


def _check_mismatched_ids(role: str, by_status: dict[str, IdCounts], growth: int) -> str | None:
    # Without times, a new interaction with a known item shows only in the growth of the total.
    new_count = max(growth, sum(counts.new_count for counts in by_status.values()))
    descriptions = {
        "swapped": "a user id in the item column and an item id in the user column",
        "reformatted": f"a known {role} id with different case, padding or decimal suffix",
    }
    for id_status, description in descriptions.items():
        counts = by_status.get(id_status)
        if counts and counts.id_count >= MIN_MISMATCHED_IDS and counts.new_count >= MIN_MISMATCHED_SHARE * new_count:
            return (
                f"{counts.new_count:,} of the {new_count:,} new interactions have {description}, "
                f"such as {role} {counts.example_id!r:.60}."
            )
    return None


def _check_new_ids(role: str, by_status: dict[str, IdCounts]) -> str | None:
    new_ids = by_status.get("new")
    later_count = sum(counts.later_count for counts in by_status.values())
    baseline_count = sum(counts.baseline_count for counts in by_status.values())
    if not (new_ids and later_count and baseline_count) or new_ids.id_count < MIN_NEW_IDS[role]:
        return None
    baseline_share = sum(counts.baseline_first_count for counts in by_status.values()) / baseline_count
    if new_ids.later_count < MIN_NEW_ID_SHARE * later_count or baseline_share > MAX_BASELINE_SHARE:
        return None
    return (
        f"{new_ids.later_count:,} of the {later_count:,} new interactions have an unknown {role} id, "
        f"such as {new_ids.example_id!r:.60}. In the preceding period, {baseline_share:.0%} did."
    )
