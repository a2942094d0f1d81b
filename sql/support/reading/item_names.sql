-- One row per requested item that has a name. An exact match of the id takes precedence over a match after normalization.
-- Inputs: id_rows (auxiliary_ids of --names), requested_ids
-- Parameters: column
{% import "macros/ids.sql" as ids %}
select
    requested.id as item_id,
    coalesce(min(case when cast(id_rows.item_id as string) = requested.id then name end), min(name)) as name
from {{ ref("id_rows") }} as id_rows
join {{ ref("requested_ids") }} as requested
    on {{ ids.normalized_field("id_rows.item_id", column) }} = {{ ids.normalized_field("requested.id", {"kind": "text"}) }}
group by requested.id
