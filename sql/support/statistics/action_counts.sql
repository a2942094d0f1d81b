-- One row per action in any letter case, most frequent first: its most frequent spelling, and its usable rows with a user.
-- Inputs: events
-- Parameters: limit
with spellings as (
    select
        first_value(action) over (partition by lower(action) order by count(*) desc, action) as spelling,
        count(user_id) as row_count
    from {{ ref("events") }}
    where value is not null
    group by action
)

select spelling as action, cast(sum(row_count) as bigint) as row_count
from spellings
group by spelling
order by 2 desc, 1
limit {{ limit }}
