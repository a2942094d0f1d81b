-- One row per incomplete list and popular item that could extend it. It replaces backfill.sql under --max-per.
-- capped_lists.sql selects from these rows. It needs each group's top items, and one substitute per excluded item.
-- Inputs: group_popularity_ranks, capped_popularity_ranks, incomplete_lists, backfill_exclusions
-- Parameters: top_n, max_per_group
with fetch_sizes as (
    select user_key, {{ top_n }} + count(item_key) as fetch_size
    from {{ ref("incomplete_lists") }} as lists
    left join {{ ref("backfill_exclusions") }} as exclusions using (user_key)
    group by user_key
),

fetched_ranks as (
    select user_key, explode(sequence(1, least(fetch_size, greatest(item_count, 1)))) as capped_rank
    from fetch_sizes
    cross join (select count(*) as item_count from {{ ref("capped_popularity_ranks") }})
),

substitute_ranks as (
    select
        user_key,
        cap_group,
        {{ max_per_group }} + row_number() over (partition by user_key, cap_group order by item_key) as rank_in_group
    from {{ ref("backfill_exclusions") }} as exclusions
    join {{ ref("group_popularity_ranks") }} as group_ranks using (item_key)
),

backfill_candidates as (
    select user_key, item_key, popularity_rank
    from fetched_ranks
    join {{ ref("capped_popularity_ranks") }} as capped_ranks using (capped_rank)
    union all
    select user_key, item_key, popularity_rank
    from substitute_ranks
    join {{ ref("group_popularity_ranks") }} as group_ranks using (cap_group, rank_in_group)
)

select user_key, item_key, cast(list_length + row_number() over (partition by user_key order by popularity_rank) as int) as rank
from backfill_candidates
join {{ ref("incomplete_lists") }} as lists using (user_key)
left anti join {{ ref("backfill_exclusions") }} as exclusions using (user_key, item_key)
