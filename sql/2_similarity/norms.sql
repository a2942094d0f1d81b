-- One row per item: the measure's `norm`, and the terms of its `similarity` that depend on that item alone.
-- Inputs: vectors, item_attributes (item_catalog, for a measure that uses its columns), totals (through the measure)
-- Parameters: measure
with item_norms as (
    select item_key, cast({{ measure.norm }} as double) as norm
    from {{ ref("vectors") }}
    group by item_key
)

select
    item_key,
    {% for name, term in measure.terms.items() %}
    {{ term }} as {{ name | sql }},
    {% endfor %}
    norm
from item_norms
{% if item_attributes %}
left join {{ ref("item_attributes") }} as item_attributes using (item_key)
{% endif %}
