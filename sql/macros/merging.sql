{# The aggregate that merges a user's repeated events on an item, for each value of --duplicates. #}
{% macro merged_value(duplicates) -%}
{% if duplicates == "max" -%}
max(value)
{%- elif duplicates == "sum" -%}
{# A sum within rounding error of 0 is 0, so a purchase and its return cancel in any order. #}
if(abs(sum(value)) < sum(abs(value)) * 1e-13, 0e0, sum(value))
{%- elif duplicates == "mean" -%}
avg(value)
{%- elif duplicates == "count" -%}
cast(nullif(count(value), 0) as double)
{%- elif duplicates == "last" -%}
max_by(value, case when value is not null then struct(time, value) end)
{%- endif %}
{%- endmacro %}
