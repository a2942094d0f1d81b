-- One row per test user, with the metrics of the user's list. A user without a list scores 0.
-- Inputs: lists (user_key, item_key and rank), test_pairs, test_users
-- Parameters: list_length
with list_hits as (
    select user_key, rank, row_number() over (partition by user_key order by rank) as hit_number
    from {{ ref("lists") }} as lists
    join {{ ref("test_pairs") }} as test_pairs using (user_key, item_key)
),

user_hits as (
    select
        user_key,
        count(*) * 1e0 as hit_count,
        sum(1 / log2(rank + 1)) as dcg,
        sum(hit_number * 1e0 / rank) as precision_sum
    from list_hits
    group by user_key
),

-- The discounted cumulative gain (DCG) of a list in which every entry is a hit, by list length.
ideal_gains as (
    select ideal_length, sum(1 / log2(ideal_length + 1)) over (order by ideal_length) as ideal_dcg
    from (select explode(sequence(1, least({{ list_length }}, max_relevant_count))) as ideal_length
        from (select max(relevant_count) as max_relevant_count from {{ ref("test_users") }}))
)

select
    user_key,
    1e0 as sample_count,
    coalesce(hit_count, 0) / relevant_count as recall,
    coalesce(hit_count, 0) / {{ list_length }} as `precision`,
    coalesce(dcg, 0) / ideal_dcg as ndcg,
    coalesce(precision_sum, 0) / ideal_length as `map`,
    if(hit_count > 0, 1e0, 0e0) as hit_rate
from {{ ref("test_users") }} as test_users
left join user_hits using (user_key)
join ideal_gains on ideal_length = least(relevant_count, {{ list_length }})
