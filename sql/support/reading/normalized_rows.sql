-- One row per row of the input, with no `.0` in the ids of `integer_roles`, and NULL for the user `placeholder_id`.
-- A rendered script has no counts, so it reads whole_number_ids to decide whether to drop the `.0`.
-- Inputs: parsed_rows, whole_number_ids (only in a rendered script)
-- Parameters: columns, integer_roles, placeholder_id, codes
{% import "macros/fields.sql" as fields %}
{% macro normalized_id(role) -%}
{% set id = (role ~ "_id") | sql %}
{% if role not in integer_roles -%}
{{ id }}
{%- elif whole_number_ids -%}
if(
    (select bool_and(is_whole) from {{ ref("whole_number_ids") }} where role = {{ role }}),
    {{ fields.without_zero_fraction(id) }},
    {{ id }}
)
{%- elif columns[role].kind == "fraction" -%}
try_cast({{ id }} as bigint)
{%- else -%}
{{ fields.without_zero_fraction(id) }}
{%- endif %}
{%- endmacro %}
{% set is_placeholder %}{% if placeholder_id %}cast(user_id as string) = {{ placeholder_id }}{% else %}false{% endif %}{% endset %}
select
    case when {{ is_placeholder }} then null else {{ normalized_id("user") }} end as user_id,
    {{ normalized_id("item") }} as item_id,
    {% for role, name in (("action", "action"), ("basket", "basket_id")) if role in columns %}
    {{ name | sql }},
    {% endfor %}
    value,
    seconds,
    small_number,
    has_time_field,
    case
        when {{ is_placeholder }}{% if "basket" in columns %} and basket_id is null{% endif %} then {{ codes.no_user }}
        else parse_status_code
    end as parse_status_code
from {{ ref("parsed_rows") }} as input_rows
