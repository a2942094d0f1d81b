-- One row per score that can be in the top k of its left key, so that top_k.sql sorts few rows.
-- Inputs: scored_pairs (similarities or rules)
-- Parameters: join
{% from "macros/scores.sql" import finite, reaches %}
{% set top_k = join.top_k %}
with finite_scores as (
    select
        {{ join.left.key | sql }} as left_key,
        {{ join.right.key | sql }} as right_key,
        {{ finite(top_k.score_column) }} as score,
        {{ (top_k.weight_column or "0e0") | sql }} as weight,
        {{ top_k.detail_column | sql }} as detail
    from {{ ref("scored_pairs") }}
),

filtered_scores as (
    select * from finite_scores
    {% if top_k.min_score > 0 %}
    -- Without a threshold, this filter costs more than it saves.
    where score is null or {{ reaches("score", top_k.min_score | literal) }}
    {% endif %}
),

score_bounds as (
    select
        left_key,
        {# DuckDB limits the size of this heap, so longer lists get no bound. #}
        {% if top_k.k < 100000 %}
        try_element_at(max_by(score, score, {{ top_k.k }}), {{ top_k.k }}) as kth_score,
        {% else %}
        cast(null as double) as kth_score,
        {% endif %}
        count(score) as defined_count,
        count(*) - count(score) as undefined_count
    from filtered_scores
    group by left_key
)

select left_key, right_key, score, weight, detail, undefined_count
from filtered_scores
join score_bounds using (left_key)
where score is not null and {{ reaches("score", "kth_score") }}
union all
select left_key, null, null, null, null, undefined_count
from score_bounds
where defined_count = 0
