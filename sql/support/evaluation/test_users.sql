-- One row per user who has test pairs. A known user has at least one training event.
-- Inputs: test_pairs, users, training_events (events)
select user_key, relevant_count, training_users.user_id is not null as is_known
from (select user_key, count(*) as relevant_count from {{ ref("test_pairs") }} group by user_key) as relevant_counts
join {{ ref("users") }} as users on users.key = user_key
left join (select distinct user_id from {{ ref("training_events") }}) as training_users on training_users.user_id = users.id
