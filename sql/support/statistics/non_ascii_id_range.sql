-- One row: the minimum and maximum of a role's ids that contain a non-ASCII character.
-- Inputs: id_rows (events, or an auxiliary input)
-- Parameters: role
select min({{ role | sql }}_id) as min_id, max({{ role | sql }}_id) as max_id
from {{ ref("id_rows") }}
where {{ role | sql }}_id rlike '[^\\x00-\\x7f]'
