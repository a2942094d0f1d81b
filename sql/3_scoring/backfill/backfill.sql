-- One row per missing rank of a user's list, with the most popular item that the rules allow.
-- Inputs: popularity_ranks, incomplete_lists, backfill_exclusions
-- Parameters: top_n
-- A user needs at most one popular item per missing rank, plus one per exclusion.
with fetch_sizes as (
    select lists.user_key, list_length, {{ top_n }} - list_length + count(item_key) as fetch_size
    from {{ ref("incomplete_lists") }} as lists
    left join {{ ref("backfill_exclusions") }} as exclusions on exclusions.user_key = lists.user_key
    group by lists.user_key, list_length
),

fetched_ranks as (
    select user_key, list_length, explode(sequence(1, least(fetch_size, greatest(item_count, 1)))) as popularity_rank
    from fetch_sizes
    cross join (select count(*) as item_count from {{ ref("popularity_ranks") }})
),

backfill_candidates as (
    select
        fetched_ranks.user_key,
        popular.item_key,
        list_length + row_number() over (partition by fetched_ranks.user_key order by popularity_rank) as rank
    from fetched_ranks
    join {{ ref("popularity_ranks") }} as popular using (popularity_rank)
    left anti join {{ ref("backfill_exclusions") }} as exclusions
        on exclusions.user_key = fetched_ranks.user_key and exclusions.item_key = popular.item_key
)

select user_key, item_key, cast(rank as int) as rank
from backfill_candidates
where rank <= {{ top_n }}
