-- One row per predictive action and item: the action's conversion rate, overall and on this item.
-- Inputs: conversions, predictive_actions
with attributed_conversions as (
    -- A purchase after a view and a cart is attributed half to each.
    select action, item_key, converted / count(*) over (partition by user_key, item_key) as credit
    from {{ ref("conversions") }} as conversions
    join {{ ref("predictive_actions") }} as predictive_actions using (action)
),

item_totals as (
    select action, item_key, sum(credit) as credit, count(*) as event_count from attributed_conversions group by action, item_key
),

action_totals as (
    select action, sum(credit) / sum(event_count) as action_weight from item_totals group by action
)

-- A pseudocount of 5 conversions shrinks the rate of a low-support item toward the action's overall rate.
select action, item_key, action_weight, (credit + 5) / (event_count + 5 / action_weight) as item_rate
from item_totals
join action_totals using (action)
