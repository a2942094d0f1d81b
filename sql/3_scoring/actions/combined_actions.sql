-- One row per user and item with the target action or a predictive action.
-- It is the left side of the self-join that scoring uses, and it replaces history.sql.
-- Inputs: interactions, weighted_events
with all_actions as (
    select user_key, item_key, time, 1e0 as action_weight from {{ ref("interactions") }} where value > 0
    union all
    select user_key, item_key, time, action_weight from {{ ref("weighted_events") }}
)

-- The factor 4 sets the scale of neighbor scores relative to the scores of profiles_with_self_keys.sql.
select user_key, item_key, 1e0 as value, max(time) as time, 4 * max(action_weight) as strength
from all_actions
group by user_key, item_key
