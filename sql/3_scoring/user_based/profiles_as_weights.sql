-- One row per user and history item. The items of a similar user are the candidates, so these rows replace weights.
-- Inputs: user_profiles
select user_key as source_key, source_key as item_key, history_weight, decay
from {{ ref("user_profiles") }}
