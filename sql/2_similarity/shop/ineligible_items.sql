-- One row per item that must not appear in a list. These are ranked separately, so they displace no eligible neighbor.
-- Inputs: items, eligible_items (the items that meet --items-where)
select key as item_key
from {{ ref("items") }} as items
left anti join {{ ref("eligible_items") }} as eligible_items on eligible_items.item_key = items.key
