{# Checks that fail the statement. ssnm_sql/ingest/where.py converts the marked message into an InputError. #}
{% import "macros/fields.sql" as fields %}

{# A boolean expression that raises the message. `message` is a list of SQL string expressions, separated by commas. #}
{% macro raise_invalid_value(message, on_spark) -%}
cast({{ ("raise_error" if on_spark else "error") | sql }}(concat('[invalid', '_value]', {{ message }}, '[/invalid_value]')) as boolean)
{%- endmacro %}

{# A field's value for an error message. #}
{% macro quoted_value(field) -%}
coalesce(concat('\'', substring(cast({{ field }} as string), 1, 80), '\''), 'NULL')
{%- endmacro %}

{# Whether a text field is neither empty nor a marker of a missing value. NULL for NULL. #}
{% macro has_value(field) -%}
(trim({{ field }}) <> '' and trim({{ field }}) not in {{ fields.missing_value_markers }})
{%- endmacro %}
