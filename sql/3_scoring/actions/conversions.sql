-- One row per auxiliary event, such as a view: `converted` is 1 if the target action followed it on the same item.
-- Inputs: auxiliary_events, interactions
with outcomes as (
    select
        auxiliary.user_key,
        auxiliary.item_key,
        action,
        target.user_key is not null as has_target,
        target.value > 0 as is_positive,
        -- NULL if the order is unknown, because a time is missing or both are equal.
        nullif(sign(target.time - auxiliary.first_time), 0) > 0 as is_before_target
    from {{ ref("auxiliary_events") }} as auxiliary
    left join {{ ref("interactions") }} as target on target.user_key = auxiliary.user_key and target.item_key = auxiliary.item_key
),

-- An action that almost never occurs without the target, such as a review, is assumed to follow it.
default_orders as (
    select action, 10 * count_if(has_target) < 9 * count(*) as is_before_by_default
    from outcomes
    group by action
)

select user_key, item_key, action, if(is_positive and coalesce(is_before_target, is_before_by_default), 1e0, 0e0) as converted
from outcomes
join default_orders using (action)
