"""The `show` command: fetches one published list, optionally with item names and score explanations."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from sqlglot import exp

from ssnm_sql.commands.common import open_validated_workspace
from ssnm_sql.commands.stored_model import inherit_settings, open_model
from ssnm_sql.config.commands import RecommendSettings, ShowSettings
from ssnm_sql.config.loading import load_settings
from ssnm_sql.engines.data import Row
from ssnm_sql.errors import InputError
from ssnm_sql.ingest.auxiliary import read_item_names
from ssnm_sql.model.weights import build_weights
from ssnm_sql.store.directory import read_record
from ssnm_sql.store.stored import StoredRun, open_run
from ssnm_sql.templating.query import Query
from ssnm_sql.workspace import Workspace

# For each result, the columns that contain item ids, and the key under which --names adds each item's name.
NAME_KEYS = {
    "similar_items": {"similar_item_id": "name"},
    "recommendations": {"because_item_id": "because_name", "item_id": "name"},
}


@dataclass(frozen=True)
class PublishedList:
    """One item's neighbors, or one user's recommendations."""

    # "similar_items" or "recommendations".
    table: str
    # The value of --item or --user, and the item's name in --names.
    id: str
    name: str | None
    # With --why, each row has a `why` list of because_item_id and share, in descending order of share.
    rows: list[Row]
    # The id column of --names.
    names_id_column: str | None = None


def show(settings: ShowSettings) -> PublishedList:
    """Return the neighbors of `settings.item`, or the recommendations of `settings.user`."""
    result_name, requested_id = _select_list(settings)
    with open_validated_workspace(settings) as workspace:
        run = _open_stored_run(workspace, settings) if settings.output or settings.run or settings.why else None
        table = _open_stored_result(run, result_name) if run else _open_published_view(workspace, result_name)
        rows = _fetch_list(workspace, table, result_name, requested_id, settings.limit)
        if run and settings.why:
            rows = _add_explanations(run, rows)
        return _add_item_names(workspace, settings, PublishedList(result_name, requested_id, None, rows))


def _select_list(settings: ShowSettings) -> tuple[str, str]:
    """Return the name of the result that `settings` request, and the key of the list."""
    if settings.user is not None and settings.item is None:
        return "recommendations", settings.user
    if settings.item is None or settings.user is not None:
        raise InputError("Pass either --item or --user.")
    if settings.why:
        raise InputError("--why explains a user's recommendations. Pass --user instead of --item.")
    return "similar_items", settings.item


def _open_stored_run(workspace: Workspace, settings: ShowSettings) -> StoredRun:
    run_id = settings.run
    if settings.output and not run_id:
        # With an explicit id, open_run also accepts the output of `recommend`. It reports an unreadable record itself.
        with suppress(ValueError, OSError):
            record = read_record(settings.output)
            run_id = record.run_id if record else None
    return open_run(workspace, settings.output, run_id)


def _open_published_view(workspace: Workspace, result_name: str) -> exp.Table:
    engine = workspace.engine
    relation = engine.open_table([part.name for part in engine.qualify_name(result_name).parts])
    if relation is None:
        raise InputError(
            f"{engine.connection.schema}.{result_name} is not published. "
            "Run `ssnm-sql run` with --based-on items, or check --engine and --schema."
        )
    return relation.name


def _open_stored_result(run: StoredRun, result_name: str) -> exp.Table:
    if table := run.open_table(result_name) or run.open_table(f"fresh_{result_name}"):
        return table
    raise InputError(f"Run {run.record.run_id} has no {result_name}. Run `ssnm-sql run` with --based-on items.")


def _list_spellings(requested_id: str) -> list[str]:
    """Return `requested_id` and, for a whole number, its other spelling: 7 for 7.0, and 7.0 for 7."""
    match = re.fullmatch(r"(-?[0-9]+)(\.0+)?", requested_id)
    if match is None:
        return [requested_id]
    return [requested_id, match[1] if match[2] else f"{requested_id}.0"]


def _fetch_list(workspace: Workspace, table: exp.Table, result_name: str, requested_id: str, limit: int) -> list[Row]:
    """Return the first `limit` rows of the list `requested_id` in `table`. Raise InputError if there is no list."""
    columns = workspace.engine.get_columns(table)
    key_column = columns[0]
    for spelling in _list_spellings(requested_id):
        query = Query(
            "requested_list", result=table, columns=columns, key_column=key_column, requested_id=spelling, limit=limit
        )
        if rows := workspace.fetch_rows(query):
            return rows
    matches = workspace.fetch_rows(
        Query("numerically_equal_id", result=table, key_column=key_column, requested_id=requested_id)
    )
    remedy = "Check the id, and that the run included it."
    if matches:
        remedy = f"Did you mean '{matches[0]['id']}'?"
    elif result_name == "recommendations":
        remedy += (
            " Without --backfill, a user whose items have no unseen neighbors, or who has only low ratings, gets no "
            "list. For a list of `recommend`, pass its id as --run."
        )
    raise InputError(f"{result_name} has no list for {key_column.name} '{requested_id}'. {remedy}")


def _add_explanations(run: StoredRun, rows: list[Row]) -> list[Row]:
    """Return one user's recommendation `rows`, each with a `why` list that is computed from the model of `run`."""
    workspace, user_profiles = run.workspace, run.open_table("user_profiles")
    if user_profiles is None:
        raise InputError(
            f"Run {run.record.run_id} stored no histories, which --why requires. "
            "Rerun `ssnm-sql run` with --based-on items."
        )
    stored = open_model(workspace, run)
    scoring = inherit_settings(load_settings(RecommendSettings, {}), run).scores
    profile = Query(
        "requested_profile",
        user_profiles=user_profiles,
        key_column=workspace.engine.get_columns(user_profiles)[0],
        requested_id=str(rows[0]["user_id"]),
    )
    has_repurchases = stored.model.repurchase_rates is not None
    weights = build_weights(stored.model, stored.items, scoring, with_repurchases=has_repurchases)
    contributions = workspace.fetch_rows(
        Query(
            "score_contributions",
            candidates=Query("candidates", user_profiles=profile, weights=weights),
            items=stored.items,
            item_ids=[str(row["item_id"]) for row in rows],
        )
    )
    return [row | {"why": _explain_recommendation(row, contributions)} for row in rows]


def _explain_recommendation(row: Row, contributions: list[Row]) -> list[Row]:
    """Return the because_item_id and the share of each of `contributions` that belongs to the item of `row`."""
    if row.get("source") == "backfill":
        return []
    item_id = str(row["item_id"])
    explanation = [
        {"because_item_id": contribution["because_item_id"], "share": contribution["share"]}
        for contribution in contributions
        if contribution["item_id"] == item_id
    ]
    # A repurchase is explained by the item alone. An item with only auxiliary events also names itself in
    # because_item_id, but it is among its own contributions.
    contributes_to_itself = any(entry["because_item_id"] == item_id for entry in explanation)
    if str(row["because_item_id"]) == item_id and not contributes_to_itself:
        return [{"because_item_id": item_id, "share": 1.0}]
    return explanation


def _add_item_names(workspace: Workspace, settings: ShowSettings, published: PublishedList) -> PublishedList:
    """Return `published` with the names in `settings.names`. The rows and their explanations are updated in place."""
    if settings.names is None:
        return published
    name_keys = NAME_KEYS[published.table]
    rows = [*published.rows, *(entry for row in published.rows for entry in row.get("why", ()))]
    item_ids = {str(row[column]) for row in rows for column in name_keys if row.get(column) is not None}
    if settings.item is not None:
        item_ids.add(settings.item)
    names = read_item_names(workspace, settings.names, settings.encoding, sorted(item_ids), settings.items_id_col)
    for row in rows:
        row |= {key: names.by_id.get(str(row[column])) for column, key in name_keys.items() if column in row}
    list_name = None if settings.item is None else names.by_id.get(settings.item)
    return replace(published, name=list_name, names_id_column=names.id_column)
