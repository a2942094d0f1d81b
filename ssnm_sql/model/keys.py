"""Assigns dense integer keys to user ids and item ids."""

from collections.abc import Mapping
from functools import partial

from sqlglot import exp

from ssnm_sql.planner.numbering import number_rows
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.workspace import Workspace

# The tables of users.sql and items.sql, by role: "user" and "item".
Keys = Mapping[str, exp.Table]

ROLES = ("user", "item")


def _build_keys_query(events: Rows, role: str) -> Query:
    return Query("users" if role == "user" else "items", events=events)


def assign_role_keys(workspace: Workspace, events: Rows, role: str) -> exp.Table:
    """Materialize a key for each distinct id of `role` in `events`."""
    return workspace.materialize(number_rows(workspace, _build_keys_query(events, role)))


def assign_keys(workspace: Workspace, events: Rows) -> Keys:
    """Materialize the keys of the users and the items in `events`."""
    tables = workspace.run_concurrently(*(partial(assign_role_keys, workspace, events, role) for role in ROLES))
    return dict(zip(ROLES, tables, strict=True))


def extend_keys(workspace: Workspace, keys: Keys, id_rows: Rows, *roles: str) -> Keys:
    """Return `keys` with new keys for the ids of `roles` that occur only in `id_rows`."""
    extended = dict(keys)
    for role in roles:
        unknown_ids = Query("unknown_ids", existing_keys=keys[role], id_rows=id_rows, role=role)
        new_keys = number_rows(workspace, _build_keys_query(unknown_ids, role))
        extended[role] = workspace.materialize(Query("extended_keys", existing_keys=keys[role], new_keys=new_keys))
    return extended


def resolve_keys(workspace: Workspace, id_rows: Rows, keys: Keys, *roles: str) -> exp.Table:
    """Materialize the distinct `keys` of `roles` in `id_rows`. Rows with an unknown id are dropped."""
    return workspace.materialize(
        Query("resolved_keys", id_rows=id_rows, users=keys["user"], items=keys["item"], roles=roles)
    )
