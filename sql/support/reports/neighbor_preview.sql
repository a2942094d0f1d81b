-- One row per item of item_ids and each of its first ten neighbors.
-- Inputs: similar_items
-- Parameters: item_ids
select cast(item_id as string) as item_id, cast(similar_item_id as string) as neighbor_id, similarity
from {{ ref("similar_items") }}
where rank <= 10 and cast(item_id as string) in ({{ item_ids | listed }})
order by 1, rank
