-- One row per test pair, with its ids and its rating.
-- Inputs: test_pairs, users, items
select user_key, users.id as user_id, items.id as item_id, value
from {{ ref("test_pairs") }} as test_pairs
join {{ ref("users") }} as users on users.key = user_key
join {{ ref("items") }} as items on items.key = item_key
