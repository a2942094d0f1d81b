-- One row for each of the ten users with the longest histories.
-- Inputs: history_sizes, users
select cast(users.id as string) as id, size as interactions
from {{ ref("history_sizes") }} as history_sizes
join {{ ref("users") }} as users on users.key = user_key
order by size desc, user_key
limit 10
