-- One row per event. is_rejected is true if a --negative-action is the user's latest action on the item.
-- A negative action wins a tie, and an event without a time is the oldest. A guest is identified by the basket.
-- Inputs: events
-- Parameters: negative_actions
with classified_events as (
    select
        *,
        lower(action) in ({% for action in negative_actions %}lower({{ action }}){{ ("" if loop.last else ", ") | sql }}{% endfor %}) as is_negative
    from {{ ref("events") }}
)

select
    *,
    first_value(is_negative) over (
        partition by user_id, item_id, if(user_id is null, basket_id, null)
        order by time desc nulls last, is_negative desc
    ) as is_rejected
from classified_events
