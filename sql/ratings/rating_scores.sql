-- One row per user and candidate item, with a weighted mean of ratings. It replaces scores.sql under the rating scorings.
-- Inputs: candidates, item_biases (under --scoring baseline)
-- Parameters: has_decay
{% from "macros/scores.sql" import argmax %}
with weighted_means as (
    select
        user_key,
        item_key,
        -- With a single neighbor, the mean would equal that neighbor's rating.
        case
            when count(*) >= 2
                then try_divide(sum(weight * history_weight), sum(abs(weight){{ (" * decay" if has_decay else "") | sql }}))
        end as mean,
        {% if item_biases %}
        max(user_baseline) as user_baseline,
        {% endif %}
        {{ argmax("source_key", "weight * history_weight") }} as because_key
    from {{ ref("candidates") }}
    group by user_key, item_key
    having abs(sum(weight * history_weight)) < 1e300
)

{% if item_biases %}
select user_key, item_key, user_baseline + coalesce(bias, 0) + coalesce(mean, 0) as score, because_key
from weighted_means
left join {{ ref("item_biases") }} as item_biases using (item_key)
{% else %}
select user_key, item_key, mean as score, because_key
from weighted_means
{% endif %}
