-- One row per block: a range of left keys with an estimated groups_per_block distinct pairs.
-- Inputs: left_side (of the join), right_side (of the join)
-- Parameters: join, groups_per_block, min_blocks
with right_counts as (
    select {{ join.join_key | sql }}, count(*) as right_count from {{ ref("right_side") }} group by 1
),

group_counts as (
    select {{ join.left.key | sql }} as left_key, least(sum(right_count), {{ join.right.key_count }}) as group_count
    from {{ ref("left_side") }} as left_side
    join right_counts using ({{ join.join_key | sql }})
    group by 1
),

cumulative_counts as (
    select
        left_key,
        sum(group_count) over (order by left_key) - group_count as preceding_count,
        sum(group_count) over () as total_count
    from group_counts
)

select min(left_key) as first_key, max(left_key) as last_key
from cumulative_counts
group by floor(preceding_count / least({{ groups_per_block }}, total_count / {{ min_blocks }}))
order by first_key
