-- One row per row of a side or a lookup, in the kernel's format: the keys, and then doubles without NULL.
-- Inputs: source (a side of the join, or lookup_rows), text_codes
-- Parameters: key, join_key, values, text_values, is_distinct, null_value
select{% if is_distinct %} distinct{% endif %}

    source.{{ key }} as row_key,
    {% if join_key %}source.{{ join_key }}{% else %}0{% endif %} as join_key
    {% for value in values %}
    , coalesce(
        cast({% if value in text_values %}codes_{{ loop.index }}.code{% elif value %}source.{{ value }}{% else %}0{% endif %} as double),
        {{ null_value }}
    ) as value_{{ loop.index }}
    {% endfor %}
from {{ ref("source") }} as source
{% for value in values %}
{% if value in text_values %}
left join {{ ref("text_codes") }} as codes_{{ loop.index }} on codes_{{ loop.index }}.text_value = source.{{ value }}
{% endif %}
{% endfor %}
where source.{{ key }} is not null{% if join_key %} and source.{{ join_key }} is not null{% endif %}

