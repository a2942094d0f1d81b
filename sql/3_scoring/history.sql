-- One row per user and item that contributes to the user's scores, with its strength under each --scoring.
-- Inputs: interactions (or residuals, under --scoring baseline)
-- Parameters: scoring
{% set strength = {"learned": "1e0", "sum": "log2(1 + value)", "weighted_mean": "value", "baseline": "residual"} %}
select user_key, item_key, value, time, {{ strength[scoring] | sql }} as strength
from {{ ref("interactions") }}
{% if scoring in ("learned", "sum") %}
-- A return is not positive feedback.
where value > 0
{% else %}
where value is not null
{% endif %}
