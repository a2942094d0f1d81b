{# The element of the array `fields` at the 0-based `index`, or NULL if it is missing or empty. #}
{% macro get_field(fields, index) -%}
nullif(try_element_at({{ fields | sql }}, {{ index + 1 }}), '')
{%- endmacro %}

{# Whether `line` was not UTF-8. Spark decodes invalid bytes as U+FFFD, which would merge ids. NUL indicates UTF-16. #}
{% macro has_invalid_encoding(line) -%}
{{ line | sql }} rlike '[\\x00\\x{fffd}]'
{%- endmacro %}
