-- One row per user and item, for each user's top preferences by absolute value. All ties at the limit are kept.
-- Inputs: interactions
-- Parameters: max_preference_count
with ranked_preferences as (
    select *, rank() over (partition by user_key order by abs(value) desc) as preference_rank
    from {{ ref("interactions") }}
)

select user_key, item_key, value, time
from ranked_preferences
where preference_rank <= {{ max_preference_count }}
