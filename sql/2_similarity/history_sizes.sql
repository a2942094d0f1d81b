-- One row per user: the length of the history before the cut.
-- Inputs: observations
select user_key, count(*) as size
from {{ ref("observations") }}
group by user_key
