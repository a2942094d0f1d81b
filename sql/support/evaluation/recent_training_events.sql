-- One row per training event under --since. An event before the window only marks its item as seen.
-- Inputs: events
-- Parameters: window_seconds, until
with events_with_recency as (
    select events.*, coalesce(time >= coalesce({{ until }}, max_time) - {{ window_seconds }}, false) as is_recent
    from {{ ref("events") }} as events
    cross join (select max(time) as max_time from {{ ref("events") }})
)

select
    user_id,
    item_id,
    case when is_recent then value end as value,
    case when is_recent then time end as time,
    action,
    basket_id
from events_with_recency
where is_recent or user_id is not null
