"""Merges events into interactions (sql/1_interactions/)."""

from collections.abc import Sequence
from dataclasses import replace

from ssnm_sql.config.commands import IngestSettings, RunSettings
from ssnm_sql.config.ingest import IngestOptions
from ssnm_sql.engines.data import Column
from ssnm_sql.ingest.events import Events, read_events
from ssnm_sql.model import feedback
from ssnm_sql.model.baskets import reject_repeated_guest_baskets
from ssnm_sql.model.feedback import MinRating, RatingThreshold
from ssnm_sql.model.interactions import Interactions
from ssnm_sql.model.keys import Keys, assign_keys
from ssnm_sql.planner.numbering import number_rows
from ssnm_sql.run_statistics import InteractionStatistics
from ssnm_sql.templating.query import Query
from ssnm_sql.workspace import Workspace


def load_interactions(
    workspace: Workspace, settings: IngestSettings, *, with_repurchases: bool = False
) -> Interactions:
    """Read the input of `settings`, assign keys and merge it. `with_repurchases` adds the purchase counts."""
    options = settings.ingest
    min_rating = feedback.select_min_rating(options, settings.scores if isinstance(settings, RunSettings) else None)
    with workspace.open_scope() as scope:
        with workspace.track_step("read"):
            events = read_events(scope, options, options.input, settings.find_option_needing_times())
        with workspace.track_step("merge"):
            keys = assign_keys(workspace, events.rows)
            return merge_input(workspace, events, keys, options, min_rating, with_repurchases=with_repurchases)


def merge_input(
    workspace: Workspace,
    events: Events,
    keys: Keys,
    options: IngestOptions,
    min_rating: MinRating,
    *,
    with_repurchases: bool,
) -> Interactions:
    """Merge `events` under the action `options` and `min_rating`, and add the tables for actions and baskets.

    `with_repurchases` adds the purchase counts.
    """
    feedback.validate_options(options, events)
    if "action" in events.columns:
        data, events = _merge_actions(workspace, events, keys, options.target_action, options.negative_action)
    else:
        data = merge_events(workspace, events, keys)
    threshold = feedback.resolve_rating_threshold(workspace, events, data.rows, min_rating)
    data = _mask_low_ratings(data, threshold)
    if "basket" in events.columns:
        reject_repeated_guest_baskets(workspace, events)
        baskets = _mask_low_ratings(_merge_baskets(workspace, events, keys), threshold)
        # Guests' items occur only in baskets. With actions, the item count already covers every action.
        item_count = data.statistics.items if data.auxiliary_events else baskets.statistics.items
        statistics = replace(data.statistics, baskets=baskets.statistics.users, items=item_count)
        data = replace(data, baskets=baskets, statistics=statistics)
    if with_repurchases:
        occasions = Query("purchase_occasions", events=events.rows, users=data.users, items=data.items)
        purchase_counts = Query("purchase_counts", purchase_occasions=occasions, interactions=data.rows)
        data = replace(data, purchase_counts=workspace.materialize(purchase_counts))
    return data


def build_interactions_query(events: Events, keys: Keys) -> Query:
    """Return interactions.sql over `events` and `keys`."""
    return Query(
        "interactions", events=events.rows, users=keys["user"], items=keys["item"], duplicates=events.duplicates
    )


def merge_events(workspace: Workspace, events: Events, keys: Keys) -> Interactions:
    """Materialize one row per user and item of `events`, identified by `keys`."""
    rows = workspace.materialize(build_interactions_query(events, keys))
    counts = workspace.fetch_row(Query("interaction_counts", interactions=rows))
    interaction_count = counts.get("interaction_count", 0)
    return Interactions(
        rows=rows,
        keys=keys,
        label=events.label,
        columns=events.columns,
        has_dates=events.has_dates,
        reference_time=events.until or counts.get("newest_time", 0.0),
        read_statistics=events.statistics,
        statistics=InteractionStatistics(
            rows_merged=events.statistics.rows_kept - events.statistics.guest_rows - interaction_count,
            interactions=interaction_count,
            interactions_not_positive=counts.get("non_positive_count", 0),
            users=counts.get("user_count", 0),
            items=counts.get("item_count", 0),
        ),
        max_history_size=counts.get("max_history_size", 0),
        min_value=counts.get("min_value", 0.0),
        max_value=counts.get("max_value", 0.0),
    )


def _merge_actions(
    workspace: Workspace, events: Events, keys: Keys, target_action: str | None, negative_actions: Sequence[str]
) -> tuple[Interactions, Events]:
    """Return the interactions of the target action with the auxiliary events, and the target action's events."""
    action_counts = feedback.count_actions(workspace, events, target_action, negative_actions)
    users, items, rows, rejected_pairs = keys["user"], keys["item"], events.rows, None
    if negative_actions:
        rows = workspace.materialize(Query("flagged_events", events=rows, negative_actions=negative_actions))
        rejected_pairs = Query("rejected_pairs", flagged_events=rows, users=users, items=items)
    target_rows = Query(
        "target_events", events=rows, target_action=target_action, has_negative_actions=bool(negative_actions)
    )
    target_events, auxiliary_actions = replace(events, rows=target_rows), sorted(action_counts.auxiliary)
    auxiliary_events = Query(
        "auxiliary_events",
        events=rows,
        users=users,
        items=items,
        target_action=target_action,
        auxiliary_actions=auxiliary_actions,
        has_negative_actions=bool(negative_actions),
    )
    data = replace(
        merge_events(workspace, target_events, keys),
        auxiliary_events=workspace.materialize(auxiliary_events),
        auxiliary_actions=auxiliary_actions,
        rejected_pairs=rejected_pairs,
    )
    key_counts = workspace.fetch_row(Query("key_counts", pairs=data.select_all_pairs()))
    auxiliary_row_count = sum(action_counts.auxiliary.values())
    statistics = replace(
        data.statistics,
        rows_merged=data.statistics.rows_merged - auxiliary_row_count - sum(action_counts.negative.values()),
        users=key_counts["user_count"],
        items=key_counts["item_count"],
        auxiliary_rows=auxiliary_row_count,
        negative_actions=dict(action_counts.negative) or None,
    )
    return replace(data, statistics=statistics), target_events


def _mask_low_ratings(data: Interactions, threshold: RatingThreshold | None) -> Interactions:
    """Return `data` with the ratings below `threshold` only marked as seen."""
    if threshold is None:
        return data
    statistics = replace(data.statistics, min_rating=threshold.min_rating, low_ratings=threshold.low_rating_count)
    return replace(data, rows=threshold.mask_low_ratings(data.rows), unmasked_rows=data.rows, statistics=statistics)


def _merge_baskets(workspace: Workspace, events: Events, keys: Keys) -> Interactions:
    """Return the interactions of `events` with baskets as users, net of returns if values are summed."""
    basket_events = Query("basket_events", events=events.rows)
    basket_keys = Query("baskets", basket_events=basket_events, users=keys["user"])
    baskets = workspace.materialize(number_rows(workspace, basket_keys, payload_columns=["customer"]))
    events = replace(events, rows=basket_events, columns={**events.columns, "user": Column("basket", "string")})
    data = replace(merge_events(workspace, events, {**keys, "user": baskets}), basket_customers=baskets)
    if events.duplicates != "sum":
        return data
    return replace(data, rows=workspace.materialize(Query("net_basket_lines", interactions=data.rows, baskets=baskets)))
