-- One row per line of comma- or tab-separated fields: its integer ids and its value, or the line if it is invalid.
-- Inputs: text (mahout_text_lines)
-- Parameters: id_count, has_values, padding
{% from "macros/fields.sql" import plain_number %}
{% macro parse_integer(field_number) -%}
case when trim(try_element_at(fields, {{ field_number }})) rlike '^[-+]?[0-9]+$'
    then try_cast(trim(try_element_at(fields, {{ field_number }})) as bigint) end
{%- endmacro %}
with split_lines as (
    select line, split(line, '[,\\t]') as fields
    from (select trim({{ padding }} from line) as line from {{ ref("text") }})
    where trim(',\t' from line) <> ''
),

lines_with_ids as (
    select
        line,
        {{ parse_integer(1) }} as first_id,
        {{ parse_integer(2) }} as second_id,
        nullif(trim(try_element_at(fields, 3)), '') as value_field
    from split_lines
),

lines_with_values as (
    select
        *,
        {% if has_values %}
        if(value_field is null, 1e0, {{ plain_number("value_field" | sql, on_spark) }}) as value
        {% else %}
        1e0 as value
        {% endif %}
    from lines_with_ids
)

select
    first_id,
    second_id,
    value,
    case
        when first_id is null or not coalesce(abs(value) < 1e100, false) then line
        {% if id_count == 2 %}
        when second_id is null then line
        {% endif %}
    end as invalid_line
from lines_with_values
