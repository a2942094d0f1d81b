-- One row per list entry, taken from the new lists for each key of truncated_lists.
-- Inputs: old_lists (capped_lists), new_lists (capped_lists), truncated_lists
-- Parameters: list_key
select * from {{ ref("old_lists") }} as old_lists
where {{ list_key | sql }} not in (select {{ list_key | sql }} from {{ ref("truncated_lists") }})
union all
select * from {{ ref("new_lists") }}
