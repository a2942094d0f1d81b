-- One row per list that the cap left incomplete, and that may have more candidates than were fetched.
-- Inputs: lists (with up to fetch_size entries), capped_lists, item_groups
-- Parameters: list_key, fetch_size, list_length, max_per_group
with length_limit as (
    -- With few groups, no list can reach the requested length.
    select least({{ list_length }}, sum(least(group_size, {{ max_per_group }}))) as max_length
    from (select count(*) as group_size from {{ ref("item_groups") }} where is_eligible group by cap_group)
)

select {{ list_key | sql }}
from (select {{ list_key | sql }} from {{ ref("lists") }} where rank = {{ fetch_size }}) as fully_fetched_lists
left anti join (
    select {{ list_key | sql }} from {{ ref("capped_lists") }} cross join length_limit where rank >= max_length
) as complete_lists using ({{ list_key | sql }})
