-- One row per observation, with its position in the user's history. Events with the same time share a position.
-- This file runs if the input has times and the measure, --window or the learned weights use their order.
-- Inputs: cut, other_cut (the other side of the join, if that is another action)
-- Parameters: payload_columns, requires_time
with timeline as (
    select user_key, item_key, time, {{ payload_columns | map("sql") | listed }}, true as is_own_side from {{ ref("cut") }}
    {% if other_cut %}
    union all
    select user_key, item_key, time, {{ payload_columns | map("sql") | listed }}, false from {{ ref("other_cut") }}
    {% endif %}
),

numbered_timeline as (
    select *, dense_rank() over (partition by user_key order by time nulls first) as position from timeline
)

-- Learned weights treat an undated event as the oldest. --window and measures that use order exclude it.
select * from numbered_timeline where is_own_side{% if requires_time %} and time is not null{% endif %}
