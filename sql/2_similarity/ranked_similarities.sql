-- One row per item and each of its --top-k most similar items. On large inputs plans/ computes the same rows.
-- Inputs: similarities
-- Parameters: top_k
{% from "macros/scores.sql" import finite, rounded %}
with finite_similarities as (
    select item_i, item_j, {{ finite("similarity") }} as similarity, support, weighted_support
    from {{ ref("similarities") }}
),

ordered_similarities as (
    select
        *,
        row_number() over (partition by item_i order by {{ rounded("similarity") }} desc nulls last, item_j) as row_index,
        count(*) over (partition by item_i) - count(similarity) over (partition by item_i) as undefined_count
    from finite_similarities
)

select item_i, item_j, cast(row_index as int) as rank, similarity, support, weighted_support, undefined_count
from ordered_similarities
where row_index <= {{ top_k }}
