-- One row per item of item_ids and history item that contributes to its score, with the share of that contribution.
-- Inputs: candidates (of one user), items
-- Parameters: item_ids
{% from "macros/source_keys.sql" import self_key_offset %}
select
    cast(items.id as string) as item_id,
    cast(history_items.id as string) as because_item_id,
    try_divide(weight * history_weight, sum(weight * history_weight) over (partition by item_key)) as share
from {{ ref("candidates") }} as candidates
join {{ ref("items") }} as items on items.key = item_key
left join {{ ref("items") }} as history_items on history_items.key = source_key % {{ self_key_offset }}
where cast(items.id as string) in ({{ item_ids | listed }})
order by 3 desc, source_key
