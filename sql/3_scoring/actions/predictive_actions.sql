-- One row per predictive action: the target action follows it more than twice as often as expected under independence.
-- Inputs: conversions, interactions
with purchases as (
    select user_key, item_key from {{ ref("interactions") }} where value > 0
)

select action
from {{ ref("conversions") }} as conversions
join (select user_key, count(*) * 1e0 as user_total from purchases group by user_key) as user_totals using (user_key)
join (select item_key, count(*) * 1e0 as item_total from purchases group by item_key) as item_totals using (item_key)
cross join (select count(*) as grand_total from purchases) as grand_totals
group by action
having sum(converted) > 2 * sum(user_total * item_total / grand_total)
