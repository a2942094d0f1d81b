-- One row per event of --target-action, in any letter case. Only these become interactions.
-- Inputs: events (or flagged_events, under --negative-action)
-- Parameters: target_action, has_negative_actions
{% if has_negative_actions %}
-- A rejected item is only marked as seen, whether or not it has a target event.
select user_id, item_id, if(is_rejected, null, value) as value, time, if(is_negative, null, basket_id) as basket_id
from {{ ref("events") }}
where lower(action) = lower({{ target_action }}) or (is_negative and is_rejected)
{% else %}
select * from {{ ref("events") }} where lower(action) = lower({{ target_action }})
{% endif %}
