"""Recognizes an action column that no option names, and actions that denote negative feedback."""

import re
from collections.abc import Iterable

from ssnm_sql.engines.data import Column
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.columns import ACTION_NAMES, normalize_name
from ssnm_sql.ingest.parts import OpenSource
from ssnm_sql.templating.query import Query, Sql
from ssnm_sql.workspace import Workspace

# Each action costs a join.
MAX_ACTIONS = 20
NEGATIVE_ACTION_PATTERN = re.compile(r"return(?!ing|visit)|refund|remov|dislike|downvote|thumbsdown|cancel")


def select_negative_actions(actions: Iterable[str]) -> list[str]:
    """Return those of `actions` whose names suggest negative feedback."""
    return [action for action in actions if NEGATIVE_ACTION_PATTERN.search(normalize_name(action))]


def find_unused_action_column(source: OpenSource) -> Column | None:
    """Return the first column of `source` that is named like an action and has no role, unless --action-col is set."""
    if "action" in source.columns:
        return None
    used_names = {column.name for column in source.columns.values()}
    unused_columns = (column for column in source.all_columns if column.name not in used_names)
    return next((column for column in unused_columns if normalize_name(column.name) in ACTION_NAMES), None)


def reject_unused_negative_actions(workspace: Workspace, source: OpenSource) -> None:
    """Raise InputError if an unused action column of `source` has negative actions, such as returns."""
    column = find_unused_action_column(source)
    if column is None or column.kind not in ("text", "string"):
        return
    fields = Query("source_fields", source=source, payload_columns=[column], checks_quotes=False)
    rows = workspace.fetch_rows(Query("column_value_counts", source=fields, field=Sql("column_1"), limit=MAX_ACTIONS))
    negative_actions = select_negative_actions(row["value"] for row in rows if row["value"])
    # A column with more values holds something else, such as the titles of concerts.
    if negative_actions and rows[0]["distinct_count"] <= MAX_ACTIONS:
        raise InputError(
            f"Column '{column.name}' has actions that look negative and would count as interest: "
            f"{', '.join(negative_actions)}. Pass --action-col {column.name!r} with --target-action and "
            "--negative-action, or filter the rows out with --where."
        )
