-- One row per testable event of --test. A row without an action counts as the target action.
-- Inputs: events (of --test)
-- Parameters: target_action
select user_id, item_id, value, time, cast({{ target_action }} as string) as action, cast(null as string) as basket_id
from {{ ref("events") }}
where user_id is not null
    {% if target_action %}
    and lower(coalesce(action, {{ target_action }})) = lower({{ target_action }})
    {% endif %}
