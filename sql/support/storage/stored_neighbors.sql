-- One row per item and neighbor of a published model, by key.
-- Inputs: similar_items, items
select source_items.key as item_key, neighbor_items.key as neighbor_key, rank, similarity, support
from {{ ref("similar_items") }} as model
join {{ ref("items") }} as source_items on source_items.id = item_id
join {{ ref("items") }} as neighbor_items on neighbor_items.id = similar_item_id
