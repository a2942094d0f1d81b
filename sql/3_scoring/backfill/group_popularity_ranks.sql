-- One row per item that backfill can add, with its rank within its --max-per group.
-- Inputs: popularity_ranks, item_groups
select item_key, popularity_rank, cap_group, row_number() over (partition by cap_group order by popularity_rank) as rank_in_group
from {{ ref("popularity_ranks") }} as popular
join {{ ref("item_groups") }} as item_groups using (item_key)
