-- One row per scored pair that can be in a list. The kernel is compiled from this query, including all of its inputs.
-- For each left key, it retains the k rows with the highest sort_key, and counts the NULL scores.
-- Inputs: scored_pairs (similarities or rules)
-- Parameters: join
{% from "macros/scores.sql" import finite, reaches, rounded %}
{% set top_k = join.top_k %}
with finite_scores as (
    select
        {{ join.left.key | sql }} as left_key,
        {{ join.right.key | sql }} as right_key,
        {{ finite(top_k.score_column) }} as score,
        {{ top_k.detail_column | sql }} as detail,
        {{ (top_k.weight_column or "0e0") | sql }} as weight
    from {{ ref("scored_pairs") }}
)

select *, {{ rounded("score") }} as sort_key
from finite_scores
{% if top_k.min_score > 0 %}
where score is null or {{ reaches("score", top_k.min_score | literal) }}
{% endif %}
