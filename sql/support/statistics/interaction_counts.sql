-- One row: the size and the value range of the merged interactions.
-- Inputs: interactions
with user_totals as (
    select
        count(value) as history_size,
        count(case when value <= 0 then 1 end) as non_positive_count,
        min(value) as min_value,
        max(value) as max_value,
        max(time) as newest_time
    from {{ ref("interactions") }}
    group by user_key
)

select
    cast(coalesce(sum(history_size), 0) as bigint) as interaction_count,
    cast(coalesce(sum(non_positive_count), 0) as bigint) as non_positive_count,
    count(*) as user_count,
    (select count(distinct item_key) from {{ ref("interactions") }}) as item_count,
    coalesce(max(history_size), 0) as max_history_size,
    coalesce(max(newest_time), 0e0) as newest_time,
    coalesce(min(min_value), 0e0) as min_value,
    coalesce(max(max_value), 0e0) as max_value
from user_totals
