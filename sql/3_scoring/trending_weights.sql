-- One row per weight, multiplied by the trend of its candidate item. This file is skipped under --trend none.
-- Inputs: weights (or learned_weights, or profiles_as_weights), popularity
-- Parameters: user_based
select
    source_key,
    item_key,
    {% if user_based %}
    history_weight * coalesce(trend, 1) as history_weight,
    decay
    {% else %}
    weight * coalesce(trend, 1) as weight
    {% endif %}
from {{ ref("weights") }} as weights
left join {{ ref("popularity") }} as item_popularity using (item_key)
