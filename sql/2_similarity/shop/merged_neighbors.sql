-- One row per item and each of its --top-k neighbors, eligible or not.
-- Inputs: eligible_neighbors (neighbors), ineligible_neighbors (neighbors)
-- Parameters: top_k
{% from "macros/scores.sql" import rounded %}
with ordered_neighbors as (
    select *, row_number() over (partition by item_key order by {{ rounded("similarity") }} desc, neighbor_key) as row_index
    from (select * from {{ ref("eligible_neighbors") }} union all select * from {{ ref("ineligible_neighbors") }})
)

select * from ordered_neighbors where row_index <= {{ top_k }}
