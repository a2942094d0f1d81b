-- One row per history length: the number of users who have it.
-- Inputs: history_sizes
select size as history_length, count(*) as user_count
from {{ ref("history_sizes") }}
group by size
