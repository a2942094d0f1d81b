-- One row per action, item and neighbor: users who did the action on the item did the target action on the neighbor.
-- Inputs: similar_items (of one action against the target), previous_actions (this file, for the preceding actions)
-- Parameters: action
{% if previous_actions %}
select * from {{ ref("previous_actions") }}
union all
{% endif %}
select {{ action }} as action, item_id, similar_item_id, rank, similarity, support
from {{ ref("similar_items") }}
