-- One row per known item of --items: the requested columns, and whether it meets the condition.
-- An item may have several rows. The statement fails if they differ in a column that the run uses.
-- Inputs: catalog_rows (the rows of --items), items
-- Parameters: columns, used_columns, condition
{% import "macros/validation.sql" as validation %}
{% macro check_single_value(column) -%}
{% set text %}cast({{ column.field }} as string){% endset %}
{% set item %}'item ', {{ validation.quoted_value("min(known_id)" | sql) }}{% endset %}
{% set conflict_message %}
{{ item }}, {{ " has conflicting rows: column '" ~ column.name ~ "' is " }},
{{ validation.quoted_value("min(" | sql + text + ")" | sql) }}, ' and ',
{{ validation.quoted_value("case when count(" | sql + text + ") = count(*) then max(" | sql + text + ") end" | sql) }},
{{ ". Expected one value per item for " ~ column.consumer ~ ". Keep one row per item." }}
{% endset %}
{% set array_message %}
{{ item }}, {{ " has several values in the array column '" ~ column.name ~ "': " }},
{{ validation.quoted_value("min(" | sql + text + ")" | sql) }},
{{ ". Expected one value per item for " ~ column.consumer ~ ". Use a column with a single value." }}
{% endset %}
    when min({{ text }}) <> max({{ text }}) or count({{ text }}) not in (0, count(*))
        then {{ validation.raise_invalid_value(conflict_message, on_spark) }}
{% if column.is_scalar_array %}
    when max(size({{ column.field }})) > 1 then {{ validation.raise_invalid_value(array_message, on_spark) }}
{% endif %}
{%- endmacro %}
select
    {% for name, column in columns.items() %}
    min({{ column }}) as {{ name | sql }},
    {% endfor %}
    max(if({{ condition or true }}, 1, 0)) = 1 as meets_condition,
    known_key as item_key
from {{ ref("catalog_rows") }} as catalog_rows
join (select key as known_key, id as known_id from {{ ref("items") }}) as known on known_id = catalog_rows.item_id
group by known_key
{% if used_columns %}
having case
    {% for column in used_columns %}
    {{ check_single_value(column) }}
    {% endfor %}
    else true
end
{% endif %}
