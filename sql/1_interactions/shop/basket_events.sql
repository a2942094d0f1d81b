-- One row per event in a basket. The basket replaces the user as user_id, so pairs are formed within it.
-- A basket is keyed by basket id and user, since order numbers may restart per store or per customer.
-- Inputs: events (or target_events)
select
    -- Slashes in basket_id are doubled, so the separator is unambiguous.
    concat_ws(' / ', replace(basket_id, '/', '//'), cast(events.user_id as string)) as user_id,
    events.user_id as customer_id,
    item_id,
    value,
    time
from {{ ref("events") }} as events
where basket_id is not null
