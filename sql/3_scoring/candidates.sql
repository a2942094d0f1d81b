-- One row per user, history item and candidate item.
-- On large inputs plans/ computes the same rows, so put a condition on candidates in scores.sql or rules.sql.
-- Inputs: user_profiles, weights
select *
from {{ ref("user_profiles") }} as user_profiles
join {{ ref("weights") }} as weights using (source_key)
