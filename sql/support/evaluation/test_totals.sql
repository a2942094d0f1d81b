-- One row: the size of the test set, and the time of its first event.
-- Inputs: test_users, test_events (the held-out events)
select
    cast(coalesce(sum(relevant_count), 0) as bigint) as test_pairs,
    count(*) as test_users,
    count(case when not is_known then 1 end) as new_test_users,
    (select min(time) from {{ ref("test_events") }}) as start_time
from {{ ref("test_users") }}
