-- One row: the number of distinct users and items.
-- Inputs: pairs (any table with user_key and item_key)
select count(distinct user_key) as user_count, count(distinct item_key) as item_count
from {{ ref("pairs") }}
