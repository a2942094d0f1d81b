-- One row per pair of items with a common user: the number of common users, and the measure's aggregates over them.
-- Inputs: item_pairs
-- Parameters: measure, learns_weights, weights_by_position, window, requires_two_customers
select
    item_i,
    item_j,
    -- `dot` is sum(value_i * value_j). If all of a user's values are equal, value_i is used for both.
    {% for name, aggregate in measure.aggregates.items() %}
    {{ aggregate }} as {{ name | sql }},
    {% endfor %}
    {% if weights_by_position %}
    -- For learned_weights.sql. A pair's weight decreases with its distance in the history, and is halved if j came first.
    sum(
        user_weight * if(position_j < position_i, 0.5e0, 1e0) / sqrt(sqrt(greatest(abs(position_j - position_i), 1)))
    ) as weighted_support,
    {% elif learns_weights %}
    sum(user_weight) as weighted_support,
    {% else %}
    0e0 as weighted_support,
    {% endif %}
    cast(count(*) as double) as support
from {{ ref("item_pairs") }}
{% if window %}
where abs(position_j - position_i) <= {{ window }}
{% endif %}
group by item_i, item_j
{% if requires_two_customers %}
-- Repeated orders of a single customer do not satisfy --min-support.
having min(customer_i) < max(customer_i)
{% endif %}
