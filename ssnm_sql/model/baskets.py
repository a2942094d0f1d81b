"""Validates that a basket id identifies one basket where no user id can distinguish two."""

from collections.abc import Mapping

from ssnm_sql.config.ingest import IngestOptions
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.events import Events, read_events
from ssnm_sql.ingest.times import SECONDS_PER_DAY
from ssnm_sql.templating.query import Query
from ssnm_sql.workspace import Workspace

# The lines of one order, or the events of one session, are rarely further apart than this.
MAX_BASKET_DAYS = 2


def reject_repeated_guest_baskets(workspace: Workspace, events: Events) -> None:
    """Raise InputError if most guest baskets of `events` span days, as they do if order numbers restart per store."""
    if not (events.statistics.guest_rows and events.has_dates):
        return
    max_seconds = MAX_BASKET_DAYS * SECONDS_PER_DAY
    counts = workspace.fetch_row(Query("guest_basket_spans", events=events.rows, max_seconds=max_seconds))
    if counts and 2 * counts["long_count"] > counts["basket_count"]:
        raise InputError(
            f"In {events.label}, {counts['long_count']:,} of {counts['basket_count']:,} guest baskets in column "
            f"'{events.columns['basket'].name}' span more than {MAX_BASKET_DAYS} days, such as '{counts['long_id']}'. "
            "If order numbers restart, for example per store, set --basket-col to a column that includes the store. "
            "If the column identifies visitors, pass it as --user-col."
        )


def require_unique_basket_ids(workspace: Workspace, options: IngestOptions, run_columns: Mapping[str, str]) -> None:
    """Raise InputError if two users in the input of `options` share a basket id, which alone identifies a list.

    `run_columns` has the column names of the model's run, by role.
    """
    with workspace.track_step("read"), workspace.open_scope() as scope:
        events = read_events(scope, options, options.input, preferred=run_columns)
        conflict = scope.fetch_row(Query("shared_basket_ids", events=events.rows))
    if conflict:
        raise InputError(
            f"In {events.label}, basket '{conflict['basket_id']}' of column '{events.columns['basket'].name}' belongs "
            f"to {conflict['user_count']:,} users. `recommend` publishes one list per basket id, so set --basket-col "
            "to a column that is unique across users, or omit it to get one list per user."
        )
