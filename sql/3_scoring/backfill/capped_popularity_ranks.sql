-- One row per popular item that is within its group's cap, with its rank among those items.
-- Inputs: group_popularity_ranks
-- Parameters: max_per_group
select item_key, popularity_rank, row_number() over (order by popularity_rank) as capped_rank
from {{ ref("group_popularity_ranks") }}
where rank_in_group <= {{ max_per_group }}
