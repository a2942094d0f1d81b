-- One row per user and similar user. In a user-based run a source is another user, so these rows replace user_profiles.
-- Inputs: weights (between users)
select source_key as user_key, item_key as source_key, weight
from {{ ref("weights") }}
