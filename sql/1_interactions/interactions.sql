-- One row per user and item, with repeated events merged. The value is NULL if the item is only marked as seen.
-- Inputs: events, users, items
-- Parameters: duplicates
{% from "macros/merging.sql" import merged_value %}
select
    users.key as user_key,
    items.key as item_key,
    {{ merged_value(duplicates) }} as value,
    max(time) as time
from {{ ref("events") }} as events
join {{ ref("users") }} as users on users.id = events.user_id
join {{ ref("items") }} as items on items.id = events.item_id
group by users.key, items.key
