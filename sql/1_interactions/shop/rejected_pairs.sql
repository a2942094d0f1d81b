-- One row per user and item whose latest action is a --negative-action.
-- Inputs: flagged_events, users, items
select distinct users.key as user_key, items.key as item_key
from {{ ref("flagged_events") }} as events
join {{ ref("users") }} as users on users.id = events.user_id
join {{ ref("items") }} as items on items.id = events.item_id
where is_rejected
