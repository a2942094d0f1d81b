{# The positive `number`, cast to `type`, as Java formats it: 3.0, 0.25, and 1.0E-4 below 0.001 or from 10^7 upward.
   Spark already uses that format. DuckDB produces the same shortest digits in a different notation. #}
{% macro format_java_number(number, type) -%}
{% set text %}lower(cast(cast({{ number | sql }} as {{ type | sql }}) as string)){% endset %}
{% set mantissa %}split_part({{ text }}, 'e', 1){% endset %}
{% set all_digits %}replace({{ mantissa }}, '.', ''){% endset %}
{% set significant_digits %}trim('0' from {{ all_digits }}){% endset %}
case
    when cast({{ text }} as double) >= 1e-3 and cast({{ text }} as double) < 1e7 then {{ text }}
    else concat(
        substring({{ significant_digits }}, 1, 1), '.',
        coalesce(nullif(substring({{ significant_digits }}, 2), ''), '0'), 'E',
        cast(
            coalesce(try_cast(split_part({{ text }}, 'e', 2) as int), 0)
            + length(split_part({{ mantissa }}, '.', 1)) - 1
            - (length({{ all_digits }}) - length(trim(leading '0' from {{ all_digits }})))
            as string
        )
    )
end
{%- endmacro %}
