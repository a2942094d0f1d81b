-- One row per item in the stored profile of the user requested_id.
-- Inputs: user_profiles (as stored, with user_id)
-- Parameters: key_column, requested_id
{% import "macros/ids.sql" as ids %}
select user_key, source_key, history_weight
from {{ ref("user_profiles") }}
where user_id = (select {{ ids.converted("id", {"kind": "text"}, key_column) }} from (select {{ requested_id }} as id))
