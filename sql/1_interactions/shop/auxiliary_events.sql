-- One row per user, item and action that is neither the target nor negative, such as a view.
-- The value is NULL for a rejected item: the row counts toward the action's rate, but not toward the user's profile.
-- Inputs: events (or flagged_events, under --negative-action), users, items
-- Parameters: target_action, auxiliary_actions, has_negative_actions
with normalized_events as (
    select
        user_id,
        item_id,
        -- All spellings of an action map to its most frequent one.
        coalesce(
            {% for action in auxiliary_actions %}
            if(lower(action) = lower({{ action }}), {{ action }}, null),
            {% endfor %}
            lower(action)
        ) as action,
        {{ ("if(is_rejected, null, 1e0)" if has_negative_actions else "1e0") | sql }} as value,
        time
    from {{ ref("events") }} as events
    -- Exports often give a view a quantity of 0, so any value counts.
    where lower(events.action) <> lower({{ target_action }}) and events.value is not null
        {% if has_negative_actions %}
        and not is_negative
        {% endif %}
)

select
    users.key as user_key,
    items.key as item_key,
    action,
    max(value) as value,
    min(time) as first_time,
    max(time) as time
from normalized_events
join {{ ref("users") }} as users on users.id = user_id
join {{ ref("items") }} as items on items.id = item_id
group by users.key, items.key, action
