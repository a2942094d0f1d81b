-- One row: the number of guest baskets, and of those whose events are more than max_seconds apart.
-- Inputs: events
-- Parameters: max_seconds
with guest_baskets as (
    select basket_id, max(time) - min(time) > {{ max_seconds }} as is_long
    from {{ ref("events") }}
    where user_id is null and time is not null
    group by basket_id
)

select count(*) as basket_count, count(case when is_long then 1 end) as long_count, min(case when is_long then basket_id end) as long_id
from guest_baskets
