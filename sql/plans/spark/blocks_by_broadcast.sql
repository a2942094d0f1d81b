-- One row per left row, with the lists of its join key: the paper's broadcast join, in blocks of left keys.
-- A task has all rows that its left keys need, so no pair is shuffled.
-- Inputs: left_side (of the join), right_lists
-- Parameters: join, block_count
with sorted_blocks as (
    select * from (select /*+ repartition({{ block_count }}, {{ join.left.key | sql }}) */ * from {{ ref("left_side") }})
    -- The pairs of a left key are then consecutive, so their sums stay in the CPU cache.
    sort by {{ join.left.key | sql }}
)

select /*+ broadcast(lists) */ *
-- The condition is always true. Spark removes a sort below a join, but not below a nondeterministic filter.
from (select * from sorted_blocks where spark_partition_id() >= 0) as left_rows
join {{ ref("right_lists") }} as lists using ({{ join.join_key | sql }})
