-- One row per auxiliary event of a predictive action, with the action's overall rate and its rate on the item.
-- Events on rejected items are excluded.
-- Inputs: auxiliary_events, action_rates
-- A batch of `recommend` may spell an action in another letter case than the model's run.
with item_rates as (
    select lower(action) as action, item_key, max(action_weight) as action_weight, max(item_rate) as item_rate
    from {{ ref("action_rates") }}
    group by lower(action), item_key
)

select user_key, item_key, time, per_action.action_weight, coalesce(item_rate, per_action.action_weight) as item_rate
from (select user_key, item_key, time, lower(action) as action from {{ ref("auxiliary_events") }} where value > 0) as auxiliary
join (select action, max(action_weight) as action_weight from item_rates group by action) as per_action using (action)
left join item_rates using (action, item_key)
