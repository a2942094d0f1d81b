-- One row per item and neighbor that reaches --threshold.
-- Inputs: ranked_similarities
-- Parameters: top_k, threshold, learns_weights
{% from "macros/scores.sql" import rounded %}
select item_i as item_key, item_j as neighbor_key, rank, similarity, support{% if learns_weights %}, weighted_support{% endif %}

from {{ ref("ranked_similarities") }}
where rank <= {{ top_k }}
    {% if threshold is none %}
    and similarity > 0
    {% else %}
    and {{ rounded("similarity") }} >= {{ rounded(threshold | literal) }}
    {% endif %}
