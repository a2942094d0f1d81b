-- One row per score that can be in the top k of its left key, so that top_k.sql sorts few rows.
-- Each left key's scores are collected in a list, because reading them twice would compute them twice.
-- Inputs: scored_pairs (similarities or rules)
-- Parameters: join
{% from "macros/scores.sql" import finite, infinity, reaches %}
{% set top_k = join.top_k %}
with packed_scores as (
    select
        {{ join.left.key | sql }} as left_key,
        -- collect_list drops NULL.
        coalesce({{ finite(top_k.score_column) }}, -{{ infinity }}) as score,
        {{ (top_k.weight_column or "0e0") | sql }} as weight,
        -- Two 32-bit integers share one list.
        shiftleft(cast({{ top_k.detail_column | sql }} as bigint), 32) + {{ join.right.key | sql }} as packed
    from {{ ref("scored_pairs") }}
),

score_lists as (
    select left_key, collect_list(score) as all_scores, collect_list(packed) as packed
        {% if top_k.weight_column %}
        , collect_list(weight) as all_weights
        {% endif %}
    from packed_scores
    -- The first condition is never true. It keeps packed_scores out of the aggregate, where it would not be compiled.
    where spark_partition_id() < 0 or score = -{{ infinity }} or {{ reaches("score", top_k.min_score | literal) }}
    group by left_key
),

bounded_lists as (
    select
        *,
        try_element_at(sort_array(all_scores), -{{ top_k.k }}) as kth_score,
        if(array_contains(all_scores, -{{ infinity }}), size(all_scores) - size(array_remove(all_scores, -{{ infinity }})), 0)
            as undefined_count
    from score_lists
)

select
    left_key,
    cast(get(packed, list_index) & 4294967295 as int) as right_key,
    nullif(score, -{{ infinity }}) as score,
    cast(shiftright(get(packed, list_index), 32) as int) as detail,
    {{ ("get(all_weights, list_index)" if top_k.weight_column else "0e0") | sql }} as weight,
    undefined_count
from bounded_lists
lateral view posexplode(all_scores) as list_index, score
where {{ reaches("score", "kth_score") }}
