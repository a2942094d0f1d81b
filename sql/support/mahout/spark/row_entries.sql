-- One row per matrix entry, with the matrix's rows as items and its columns as users, and one per empty matrix row.
-- An entry with a strength of 0 has a NULL value, but its column still counts as a user.
-- Inputs: row_lines
{% from "macros/mahout.sql" import get_field %}
select
    {{ get_field("token", 0) }} as user_id,
    row_id as item_id,
    case when coalesce(try_cast({{ get_field("token", 1) }} as double), 1) <> 0 then 1e0 end as value,
    cast(null as double) as time
from (select row_id, explode(tokens) as token from {{ ref("row_lines") }})
union all
select null, row_id, null, null from {{ ref("row_lines") }} where size(tokens) = 0
