-- One row per entry of a left key's partial lists, one from each grid column. They contain its top k.
-- Inputs: partial_lists (each tile's top_k)
-- Parameters: join
select
    {{ join.left.key | sql }} as left_key,
    {{ join.right.key | sql }} as right_key,
    {{ join.top_k.score_column | sql }} as score,
    {{ (join.top_k.weight_column or "0e0") | sql }} as weight,
    {{ join.top_k.detail_column | sql }} as detail,
    sum(if(rank = 1, undefined_count, 0)) over (partition by {{ join.left.key | sql }}) as undefined_count
from {{ ref("partial_lists") }}
