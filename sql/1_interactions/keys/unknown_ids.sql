-- One row per row of an auxiliary input whose user or item has no key.
-- Inputs: existing_keys (users or items), id_rows (the auxiliary input)
-- Parameters: role
select {{ role | sql }}_id
from {{ ref("id_rows") }} as id_rows
left anti join {{ ref("existing_keys") }} as existing_keys on existing_keys.id = id_rows.{{ role | sql }}_id
where {{ role | sql }}_id is not null
