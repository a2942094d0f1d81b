-- One row per recommendation that the rules forbid.
-- Inputs: recommendations, users, items, blocked (blocked_pairs)
select
    'no_seen_item: A user is recommended an item that they have seen, or that is excluded.' as violation,
    concat('item ', cast(item_id as string), ' for user ', cast(user_id as string)) as example
from {{ ref("recommendations") }} as recommendations
join {{ ref("users") }} as users on users.id = user_id
join {{ ref("items") }} as items on items.id = item_id
left semi join {{ ref("blocked") }} as blocked
    -- A single combined key sorts faster than two keys.
    on blocked.user_key * 2147483648 + blocked.item_key = users.key * 2147483648 + items.key
