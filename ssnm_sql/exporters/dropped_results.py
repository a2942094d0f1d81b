"""Rejects an export that would remove or empty a result at its target without confirmation."""

from collections.abc import Callable, Sequence

from ssnm_sql.errors import InputError
from ssnm_sql.exporters.results import EXPORTED_SCHEMAS, ExportedResult


def check_dropped_results(
    has_rows: Callable[[str], bool], results: Sequence[ExportedResult], *, accept_drop: bool
) -> None:
    """Raise InputError if a result is missing or empty in `results`, and `has_rows(name)` is true at the target.

    `accept_drop` disables the check.
    """
    if accept_drop:
        return
    nonempty_names = {result.name for result in results if result.row_count}
    if dropped_names := [name for name in EXPORTED_SCHEMAS if name not in nonempty_names and has_rows(name)]:
        raise InputError(
            f"Run {results[0].run_id} has no {' or '.join(dropped_names)}, which the previous export at this target "
            "has. Nothing was exported. Select another run with --run, or pass --accept-drop to remove those lists."
        )
