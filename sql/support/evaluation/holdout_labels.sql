-- One row per event. A held-out event is excluded from training, and is a test event if it is also testable.
-- Inputs: events
-- Parameters: split_name, test_share, seed, target_action, id_columns
{% import "macros/ids.sql" as ids %}
with testable_flags as (
    select
        *,
        user_id is not null and value is not null
            {% if target_action %}
            and lower(action) = lower({{ target_action }})
            {% endif %}
            as is_testable
    from {{ ref("events") }}
){{ ("," if split_name != "random" else "") | sql }}

{% if split_name == "random" %}
{% set pair_hash = ids.shuffled("split" ~ seed, "user_id", id_columns.user, "item_id", id_columns.item) %}
-- Compare the pair's hash with test_share, both as hexadecimal text.
select *, is_testable and {{ pair_hash }} < {{ "%08x" % (test_share * 2 ** 32) | int }} as is_held_out
from testable_flags
{% elif split_name == "time" %}
-- Count events per time bucket first, so that no single task sorts all timestamps.
event_times as (
    select time, floor(time / 10000) as time_bucket from testable_flags where is_testable and time is not null
),

time_buckets as (
    select
        time_bucket,
        sum(count(*)) over (order by time_bucket desc) - count(*) as later_event_count,
        sum(count(*)) over () as event_count
    from event_times
    group by time_bucket
),

cumulative_counts as (
    select
        time,
        later_event_count + sum(count(*)) over (partition by time_bucket order by time desc) as cumulative_count,
        event_count
    from event_times
    join time_buckets using (time_bucket)
    group by time_bucket, time, later_event_count, event_count
),

-- Events with equal timestamps stay together, so the test set can be smaller than test_share.
test_boundary as (
    select coalesce(min(case when cumulative_count <= event_count * {{ test_share }} then time end), max(time))
        as start_time
    from cumulative_counts
)

select testable_flags.*, coalesce(time >= start_time, false) as is_held_out
from testable_flags
cross join test_boundary
{% else %}
last_event_times as (
    select user_id, max(case when is_testable then time end) as start_time
    from testable_flags
    group by user_id
    having max(case when is_testable then time end) > min(time)
)

select testable_flags.*, coalesce(time >= start_time, false) as is_held_out
from testable_flags
left join last_event_times on last_event_times.user_id = testable_flags.user_id
{% endif %}
