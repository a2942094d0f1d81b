-- One row per user, item and purchase time. Without a time, each event counts as one purchase.
-- Inputs: events (or target_events), users, items
select users.key as user_key, items.key as item_key, time, if(time is null, count(*), 1) as purchase_count
from {{ ref("events") }} as events
join {{ ref("users") }} as users on users.id = events.user_id
join {{ ref("items") }} as items on items.id = events.item_id
where value > 0
group by users.key, items.key, time
