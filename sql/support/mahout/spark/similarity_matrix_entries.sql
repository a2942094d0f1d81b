-- One row per item of the primary matrix and neighbor. An item without neighbors has one row with a NULL column_id.
-- Inputs: similar_items, entries (element_lines or row_entries)
select item_id as row_id, similar_item_id as column_id, rank, similarity as strength
from (select distinct item_id from {{ ref("entries") }}) as primary_items
left join {{ ref("similar_items") }} as similar_items using (item_id)
