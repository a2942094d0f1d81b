-- One row per user and history item, with the weight that multiplies the item's contribution to each candidate.
-- Inputs: history (or recent_history), interactions (for the newest time, if reference_time is unknown)
-- Parameters: recency, half_life_seconds, reference_time
with decayed_history as (
    select
        *,
        1e0
            {% if recency %}
            -- --recency: the newest position is 1, and events with the same time share a position.
            * pow(dense_rank() over (partition by user_key order by time desc nulls last), -{{ recency }})
            {% endif %}
            {% if half_life_seconds %}
            {% set newest_time %}(select max(time) from {{ ref("interactions") }}){% endset %}
            -- --half-life: the exponent is capped so that very old items do not underflow to 0.
            * pow(0.5e0, least(({{ reference_time or newest_time }} - time) / {{ half_life_seconds }}, 500))
            {% endif %}
            as decay
    from {{ ref("history") }}
)

select user_key, item_key as source_key, decay * strength as history_weight, decay
from decayed_history
