"""Builds the summary's notes, which reveal a misdetected or unused column or file. Their labels are JSON keys."""

from ssnm_sql.config.ingest import IngestOptions
from ssnm_sql.ingest.actions import find_unused_action_column
from ssnm_sql.ingest.columns import MAX_LISTED_COLUMNS
from ssnm_sql.ingest.ids import IdStatistics
from ssnm_sql.ingest.locating import FileListing
from ssnm_sql.ingest.parts import OpenSource
from ssnm_sql.ingest.positions import has_times
from ssnm_sql.ingest.times import TimeWindow
from ssnm_sql.templating.query import Query
from ssnm_sql.workspace import Workspace

MAX_LISTED_FILES = 10
TIME_SAMPLE_ROW_COUNT = 100
TIME_COLUMN_KINDS = ("text", "string", "integer", "time")


def describe_ids(source: OpenSource, id_statistics: IdStatistics | None) -> dict[str, str]:
    """Return the notes on the ids of `source`: examples from `id_statistics`, and a disproportionate user."""
    if "user" not in source.columns:
        return {"users": "no user column was found, so every basket is a guest's; see --user-col"}
    if id_statistics is None:
        return {}
    user = "" if id_statistics.min_user_id is None else f"user {id_statistics.min_user_id!r:.60}, "
    notes = {"such as": f"{user}item {id_statistics.min_item_id!r:.60}"}
    if id_statistics.has_disproportionate_user:
        notes["one user"] = (
            f"{id_statistics.top_user_id!r:.60} has {id_statistics.top_user_share:.0%} of the rows; "
            "if it is a placeholder for guests, see --where"
        )
    return notes


def describe_placeholder(placeholder_id: str | None) -> dict[str, str]:
    """Return the note on the user `placeholder_id`, if one was replaced by NULL."""
    if not placeholder_id:
        return {}
    return {"placeholder": f"user {placeholder_id!r} has a disproportionate share of the rows, and counts as missing"}


def describe_actions(source: OpenSource) -> dict[str, str]:
    """Return the note on an unused action column of `source`, if it has one."""
    if (column := find_unused_action_column(source)) is None:
        return {}
    return {"actions": f"all rows count equally, regardless of their {column.name}; see --action-col"}


def describe_files(listing: FileListing | None) -> dict[str, str]:
    """Return the note on `listing`, if it has several data files or skipped files."""
    if listing is None or (len(listing.paths) <= 1 and not listing.skipped):
        return {}
    note = f"{len(listing.paths):,} of data"
    if listing.skipped:
        note += f"; {len(listing.skipped):,} skipped: {', '.join(listing.skipped[:MAX_LISTED_FILES])}"
    if len(listing.skipped) > MAX_LISTED_FILES:
        note += ", ..."
    return {"files": note}


def describe_quantities(duplicates: str, options: IngestOptions) -> dict[str, str]:
    """Return the note that values are summed, if `duplicates` is `sum` although `options` does not request that."""
    if duplicates != "sum" or options.duplicates:
        return {}
    return {"quantities": "are summed, so a return cancels its purchase (--duplicates)"}


def describe_times(
    workspace: Workspace, source: OpenSource, options: IngestOptions, window: TimeWindow
) -> dict[str, str]:
    """Return the note on times that `window` does not read as plain dates, or on unused time columns of `source`."""
    if window.time_type == "sequence":
        return {"times": "are read as sequence numbers, which have an order but no dates"}
    if window.has_serial_dates:
        return {"times": "are read as spreadsheet serial dates"}
    if "time" in source.columns or options.time_col:
        return {}
    names = _find_unused_time_columns(workspace, source)
    return {"times": f"are not used; to use column {' or '.join(map(repr, names))}, pass --time-col"} if names else {}


def _find_unused_time_columns(workspace: Workspace, source: OpenSource) -> list[str]:
    """Return the names of the columns of `source` that have no role and whose first values are times."""
    used_names = {column.name for column in source.columns.values()}
    columns = [
        column for column in source.all_columns if column.name not in used_names and column.kind in TIME_COLUMN_KINDS
    ][:MAX_LISTED_COLUMNS]
    if not columns:
        return []
    fields = Query("source_fields", source=source, payload_columns=columns, checks_quotes=False)
    rows = workspace.fetch_rows(
        Query("field_sample", source_fields=fields, columns=columns, limit=TIME_SAMPLE_ROW_COUNT)
    )
    return [
        column.name
        for number, column in enumerate(columns, 1)
        if has_times([field for row in rows if (field := row[f"column_{number}"])])
    ]
