-- One row per user, with a small integer key. Keys follow the order of the ids, so they break ties.
-- Inputs: events
select cast(row_number() over (order by id) - 1 as int) as key, id
from (select distinct user_id as id from {{ ref("events") }} where user_id is not null)
