-- One row per left key and each of its top k candidates: ranked_similarities.sql or ranked_candidates.sql, from a shortlist.
-- undefined_count is the left key's number of non-finite scores. A left key that has only those gets a NULL score.
-- Inputs: shortlist (shortlist_by_heap, shortlist_by_lists or shortlist_of_tiles)
-- Parameters: join, file_count
{% from "macros/scores.sql" import rounded %}
{% set top_k = join.top_k %}
with ordered_shortlist as (
    select *, row_number() over (partition by left_key order by {{ rounded("score") }} desc nulls last, right_key) as row_index
    from {{ ref("shortlist") }}
)

select{% if file_count %} /*+ repartition({{ file_count }}, {{ join.left.key | sql }}) */{% endif %}

    left_key as {{ join.left.key | sql }},
    right_key as {{ join.right.key | sql }},
    cast(row_index as int) as rank,
    score as {{ top_k.score_column | sql }},
    detail as {{ top_k.detail_column | sql }},
    {% if top_k.weight_column %}
    weight as {{ top_k.weight_column | sql }},
    {% endif %}
    undefined_count
from ordered_shortlist
where row_index <= {{ top_k.k }}{% if not top_k.keeps_undefined %} and score is not null{% endif %}
