-- One row per left row, with the lists of its join key: the paper's repartition join, in blocks of left keys.
-- Nothing is broadcast, so there is no size limit. Each left row is shuffled to its block together with its lists.
-- Inputs: left_side (of the join), right_lists
-- Parameters: join, block_count
with joined_rows as (
    select /*+ merge(lists) */ *
    from {{ ref("left_side") }} as left_side
    join {{ ref("right_lists") }} as lists using ({{ join.join_key | sql }})
)

select * from (select /*+ repartition({{ block_count }}, {{ join.left.key | sql }}) */ * from joined_rows)
sort by {{ join.left.key | sql }}
