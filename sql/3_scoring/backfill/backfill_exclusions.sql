-- One row per user with an incomplete list and item that backfill must skip: it is blocked, or already in the list.
-- Inputs: incomplete_lists, blocked_pairs, lists (ranked_candidates)
select user_key, item_key
from (select user_key, item_key from {{ ref("blocked_pairs") }} union all select user_key, item_key from {{ ref("lists") }})
where user_key in (select user_key from {{ ref("incomplete_lists") }})
