{# A score rounded to 40 bits, about 12 digits, so that the order of summation cannot break a tie.
   This is Veltkamp's split: three exact operations, where round() would need a logarithm and decimals. #}
{% macro rounded(score) -%}
({{ score | sql }} * 8193e0 - ({{ score | sql }} * 8193e0 - {{ score | sql }}))
{%- endmacro %}

{# The score, or NULL for NaN and infinity, which would sort first and pass any threshold. #}
{% macro finite(score) -%}
case when abs({{ score | sql }}) < 1e300 then {{ score | sql }} end
{%- endmacro %}

{# Whether a score is at least a bound, such as the k-th best score, once both are rounded. #}
{% macro reaches(score, bound) -%}
({{ bound | sql }} is null or {{ score | sql }} >= {{ bound | sql }} - abs({{ bound | sql }}) * 1e-11)
{%- endmacro %}

{# The key of the largest contribution. A penalty just above rounding error makes the lowest key win a tie. #}
{% macro argmax(key, contribution) -%}
max_by({{ key | sql }}, {{ contribution | sql }} - (abs({{ contribution | sql }}) + 1e-280) * {{ key | sql }} * 1e-14)
{%- endmacro %}

{% set infinity %}cast('inf' as double){% endset %}
