-- One output line per pair, with the smaller id first. If `is_directed`, one line per item and neighbor instead.
-- Inputs: similar_items
-- Parameters: is_directed
{% from "macros/java.sql" import format_java_number %}
with output_pairs as (
    {% if is_directed %}
    select item_id as first_id, similar_item_id as second_id, similarity
    from {{ ref("similar_items") }}
    {% else %}
    select
        least(item_id, similar_item_id) as first_id,
        greatest(item_id, similar_item_id) as second_id,
        max(similarity) as similarity
    from {{ ref("similar_items") }}
    group by 1, 2
    {% endif %}
)

select
    concat(
        cast(first_id as string), '\t', cast(second_id as string), '\t',
        {{ format_java_number("similarity", "double") }}
    ) as line
from output_pairs
order by first_id, second_id
