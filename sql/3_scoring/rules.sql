-- One row per user and item that may be recommended to that user. Edit this file to drop or rescore candidates.
-- For a rule on ids, join `users` or `items` on their `key`.
-- Backfill takes its items from popularity_ranks.sql instead. --items-where removes an item from every list.
-- On large inputs plans/ applies the three optional inputs before the join, and does not pass them here.
-- Inputs: scores, users, items, blocked_pairs, target_users (--users), eligible_items (--items)
select user_key, item_key, score, because_key
from {{ ref("scores") }} as scores
{% if blocked_pairs %}
left anti join {{ ref("blocked_pairs") }} as blocked_pairs using (user_key, item_key)
{% endif %}
{% if target_users %}
left semi join {{ ref("target_users") }} as target_users using (user_key)
{% endif %}
{% if eligible_items %}
left semi join {{ ref("eligible_items") }} as eligible_items using (item_key)
{% endif %}
