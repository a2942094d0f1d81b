-- One row per user whose list has fewer than --top-n entries, with its length.
-- Inputs: lists (ranked_candidates), target_users (--users, or all users)
-- Parameters: top_n
select target_users.user_key, count(item_key) as list_length
from (select distinct user_key from {{ ref("target_users") }}) as target_users
left join {{ ref("lists") }} as lists on lists.user_key = target_users.user_key
group by target_users.user_key
having count(item_key) < {{ top_n }}
