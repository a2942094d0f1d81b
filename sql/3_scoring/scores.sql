-- One row per user and candidate item: the score, and the source with the largest contribution.
-- Inputs: candidates
{% from "macros/scores.sql" import argmax %}
select
    user_key,
    item_key,
    sum(weight * history_weight) as score,
    {{ argmax("source_key", "weight * history_weight") }} as because_key
from {{ ref("candidates") }}
group by user_key, item_key
