-- One row per known id after normalization, which maps 7.0 to 7.
-- Inputs: known_ids (users, items or requested_ids)
-- Parameters: column
{% import "macros/ids.sql" as ids %}
select normalized_id, min(id) as known_id
from (select {{ ids.normalized("id", column) }} as normalized_id, id from {{ ref("known_ids") }})
group by normalized_id
