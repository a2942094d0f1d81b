-- One row: the item with the most users.
-- Inputs: popularity, items
select cast(items.id as string) as item_id
from {{ ref("popularity") }} as user_counts
join {{ ref("items") }} as items on items.key = item_key
order by popularity desc, item_key
limit 1
