{# Expressions on the values of JSON keys. #}

{# The text `field` as an array of strings. A scalar becomes an array of one element.
   The schema argument of from_json is not translated, so each engine gets its own notation. #}
{% macro string_array(field, on_spark) -%}
case
    when {{ field }} like '[%]' then from_json({{ field }}, {{ ("array<string>" if on_spark else '["varchar"]') | literal }})
    when {{ field }} is not null then array({{ field }})
end
{%- endmacro %}
