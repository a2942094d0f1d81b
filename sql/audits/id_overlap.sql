-- One row: how many users, or items, a published result has, and how many of them are in the current input.
-- Inputs: published_ids, ids (users or items), interactions
-- Parameters: role
with current_ids as (
    select cast(id as string) as id
    from {{ ref("ids") }} as ids
    left semi join {{ ref("interactions") }} as interactions on interactions.{{ role | sql }}_key = ids.key
)

select {{ role }} as subject, count(*) as published_count, count(current_ids.id) as retained_count
from {{ ref("published_ids") }} as published_ids
left join current_ids on current_ids.id = published_ids.id
