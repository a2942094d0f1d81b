"""Weights the auxiliary actions by how well they predict the target action (sql/3_scoring/actions/)."""

from dataclasses import replace

from ssnm_sql.model.interactions import Interactions
from ssnm_sql.templating.query import Query, Rows
from ssnm_sql.templating.relations import select_columns
from ssnm_sql.workspace import Workspace


def fit_action_rates(workspace: Workspace, data: Interactions) -> Rows:
    """Materialize the conversion rates of the predictive actions in `data`."""
    conversions = Query("conversions", auxiliary_events=data.auxiliary_events, interactions=data.rows)
    conversion_table = workspace.materialize(conversions)
    predictive_actions = Query("predictive_actions", conversions=conversion_table, interactions=data.rows)
    return workspace.materialize(
        Query("action_rates", conversions=conversion_table, predictive_actions=predictive_actions)
    )


def fetch_action_weights(workspace: Workspace, data: Interactions, action_rates: Rows) -> dict[str, float]:
    """Return the weight in `action_rates` of each auxiliary action of `data`, or 0 if it is not predictive."""
    rows = workspace.fetch_rows(Query("action_weights", action_rates=action_rates))
    weights = {row["action"]: row["weight"] for row in rows}
    return {action: weights.get(action, 0.0) for action in data.auxiliary_actions}


def build_weighted_events(data: Interactions, action_rates: Rows) -> Query:
    """Return the auxiliary events of `data` with their `action_rates`."""
    return Query("weighted_events", auxiliary_events=data.auxiliary_events, action_rates=action_rates)


def combine_actions(data: Interactions, action_rates: Rows) -> Query:
    """Return one row per user and item of `data` with the target action or an action that has `action_rates`."""
    return Query("combined_actions", interactions=data.rows, weighted_events=build_weighted_events(data, action_rates))


def select_action(data: Interactions, action: str) -> Interactions:
    """Return the auxiliary events of `data` that have this `action`, as interactions."""
    assert data.auxiliary_events
    rows = select_columns(data.auxiliary_events, "user_key", "item_key", "value", "time", filters={"action": action})
    return as_binary(data, rows)


def as_binary(data: Interactions, rows: Rows) -> Interactions:
    """Return `data` with other `rows`, whose values are all 1."""
    return replace(data, rows=rows, unmasked_rows=None, min_value=1.0, max_value=1.0)
