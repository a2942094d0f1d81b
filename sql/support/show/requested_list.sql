-- One row per entry of the published list whose key is requested_id, in rank order.
-- Inputs: result (similar_items or recommendations)
-- Parameters: columns, key_column, requested_id, limit
{% import "macros/ids.sql" as ids %}
select {{ columns | map(attribute="name") | map("sql") | listed }}
from {{ ref("result") }}
where {{ key_column.name | sql }} = (
    select {{ ids.converted("id", {"kind": "text"}, key_column) }} from (select {{ requested_id }} as id)
)
order by rank
limit {{ limit }}
