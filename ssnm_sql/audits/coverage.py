"""Compares the number of lists of a run with that of the published run."""

from collections.abc import Iterator

from ssnm_sql.audits.violation import Violation
from ssnm_sql.store.record import RunRecord


def check_coverage(previous: RunRecord, current: RunRecord, max_drop: float) -> Iterator[Violation]:
    """Yield a violation for each number of lists that fell from `previous` to `current` by more than `max_drop`."""
    if current.command != "run":
        return
    previous_counts, current_counts = _count_lists(previous), _count_lists(current)
    comparisons = {f"lists in {name}": (previous_counts[name], count) for name, count in current_counts.items()}
    # Backfill keeps the number of lists constant when the personalized ones disappear.
    previous_lists, current_lists = previous.statistics.recommendations, current.statistics.recommendations
    if current.settings["top_n"] and previous_lists and current_lists and current_lists.users_with_personal is not None:
        personalized_count = previous_lists.users_with_personal
        comparisons["users with personalized recommendations"] = (
            previous_lists.users_covered if personalized_count is None else personalized_count,
            current_lists.users_with_personal,
        )
    for description, (previous_count, current_count) in comparisons.items():
        if current_count < previous_count * (1 - max_drop):
            change = f"fell from {previous_count:,} to {current_count:,}"
            yield Violation("no_collapse", f"The {description} {change}, by more than --max-drop.")


def get_users_covered(record: RunRecord) -> int:
    """Return the number of users with a list in `record` or, under --top-n 0, in the last run that had lists."""
    statistics = record.statistics
    if statistics.audit.earlier_users_covered is not None:
        return statistics.audit.earlier_users_covered
    return statistics.recommendations.users_covered if statistics.recommendations else 0


def _count_lists(record: RunRecord) -> dict[str, int]:
    similarity = record.statistics.similarity
    return {
        "similar_items": (similarity.items_with_neighbors or 0) if similarity else 0,
        "similar_users": (similarity.users_with_neighbors or 0) if similarity else 0,
        "recommendations": get_users_covered(record),
    }
