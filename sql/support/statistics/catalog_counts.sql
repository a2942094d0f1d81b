-- One row: the size of --items, and for each column whether it has only true and false values, with at least one
-- false value, and whether its values vary.
-- Inputs: catalog_rows (the rows of --items), items (those of the input), item_groups
-- Parameters: columns, true_values, false_values
with input_items as (
    select item_key, is_eligible from {{ ref("items") }} as items left join {{ ref("item_groups") }} as item_groups on item_key = key
)

select
    {% for column in columns %}
    count_if(lower({{ column }}) in ({{ false_values | listed }})) > 0
        and coalesce(count_if(lower({{ column }}) not in ({{ (true_values + false_values) | listed }})), 0) = 0 as is_flag_{{ loop.index0 }},
    min({{ column }}) <> max({{ column }}) or count({{ column }}) not in (0, count(*)) as has_several_values_{{ loop.index0 }},
    {% endfor %}
    count(distinct item_id) as item_count,
    (select count(item_key) from input_items) as known_count,
    (select count(*) from input_items where is_eligible) as eligible_count,
    (select count(*) from input_items where is_eligible is not true) as ineligible_count
from {{ ref("catalog_rows") }}
