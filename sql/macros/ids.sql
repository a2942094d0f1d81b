{% import "macros/fields.sql" as fields %}

{# An id as the same text on both engines, which print large floating-point numbers differently. #}
{% macro as_text(id, column) -%}
{% if column.kind == "fraction" -%}
cast(try_cast({{ id | sql }} as decimal(38, 6)) as string)
{%- else -%}
cast({{ id | sql }} as string)
{%- endif %}
{%- endmacro %}

{# An id as text, where a whole number has no zero fraction: pandas writes 7 as 7.0. #}
{% macro normalized(id, column) -%}
{% if column.kind == "fraction" -%}
coalesce(
    case when {{ id | sql }} = floor({{ id | sql }}) then cast(try_cast({{ id | sql }} as decimal(38, 0)) as string) end,
    cast({{ id | sql }} as string)
)
{%- else -%}
{{ fields.without_zero_fraction(("cast(" ~ id ~ " as string)") | sql) }}
{%- endif %}
{%- endmacro %}

{# A field of --items or --names as a normalized id. The reader of --names leaves enclosing quotes in text. #}
{% macro normalized_field(field, column) -%}
{{ normalized("regexp_replace(" ~ field ~ ", '^\"|\"$', '')" if column.kind == "text" else field, column) }}
{%- endmacro %}

{# An id of `column` in the type of the column `target`, or NULL if the conversion would change it, as from 007 to 7. #}
{% macro converted(id, column, target) -%}
{% set cast %}try_cast({{ id | sql }} as {{ target.sql_type | sql }}){% endset %}
{% if target.kind == "integer" and column.kind in ("text", "string") -%}
{% set integer %}try_cast({{ normalized(id, column) }} as {{ target.sql_type | sql }}){% endset %}
case when cast({{ integer }} as string) = {{ normalized(id, column) }} then {{ integer }} end
{%- elif target.kind == "integer" and column.kind == "fraction" -%}
case when {{ id | sql }} = floor({{ id | sql }}) then {{ cast }} end
{%- else -%}
{{ cast }}
{%- endif %}
{%- endmacro %}

{# A repeatable random order of (user, item) pairs. rand() would differ between engines and task retries. #}
{% macro shuffled(seed, user_id, user_column, item_id, item_column) -%}
md5(concat({{ seed ~ ":" }}, {{ as_text(user_id, user_column) }}, ':', {{ as_text(item_id, item_column) }}))
{%- endmacro %}
