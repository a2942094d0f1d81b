-- One row per user and pair of their items: the paper's self-join. Item i gets a list, and item j may appear in it.
-- On large inputs plans/ computes the same rows, so put a condition on pairs in cooccurrences.sql.
-- Inputs: vectors_i (vectors), vectors_j (the same vectors, or those of the eligible items)
-- Parameters: payload_columns
select
    i.user_key,
    i.item_key as item_i,
    j.item_key as item_j,
    i.value as value_i,
    j.value as value_j,
    {# The position and the time if order matters, and the customer of a basket. #}
    {% for name in payload_columns %}
    i.{{ name | sql }} as {{ name | sql }}_i,
    j.{{ name | sql }} as {{ name | sql }}_j,
    {% endfor %}
    i.user_weight
from {{ ref("vectors_i") }} as i
join {{ ref("vectors_j") }} as j on j.user_key = i.user_key
