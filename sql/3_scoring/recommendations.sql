-- One row per user and recommended item, by id: the published result.
-- Inputs: lists (ranked_candidates, backfilled_lists or capped_lists), users, items
-- Parameters: user_based, is_backfilled
{% from "macros/source_keys.sql" import self_key_offset %}
select
    users.id as user_id,
    items.id as item_id,
    rank,
    score,
    {% if user_based %}
    case when false then items.id end as because_item_id,
    sources.id as because_user_id
    {% else %}
    sources.id as because_item_id
    {% endif %}
    {% if is_backfilled %}
    , source
    {% endif %}
from {{ ref("lists") }} as lists
join {{ ref("users") }} as users on users.key = user_key
join {{ ref("items") }} as items on items.key = item_key
left join {{ ref("users" if user_based else "items") }} as sources on sources.key = because_key % {{ self_key_offset }}
