-- One row per row of a result, as it is written to a file. With `columns`, rows are sorted and formulas are escaped.
-- Inputs: result (a public result)
-- Parameters: table (its name), columns
{% if not columns %}
select * from {{ ref("result") }}
{% else %}
select
    {% for column in columns %}
    {% set name = ("result." ~ column.name) | sql %}
    {% if column.kind == "string" %}
    -- A leading apostrophe prevents a spreadsheet from evaluating an id as a formula.
    case when {{ name }} rlike '^\'*[ \\t\\r\\n]*[-=+@]' and not {{ name }} rlike '^-[0-9]+$'
        then concat('\'', {{ name }}) else {{ name }} end as {{ column.name | sql }}
    {%- else %}
    {{ name }}
    {%- endif %}{{ ("," if not loop.last else "") | sql }}
    {% endfor %}
from {{ ref("result") }} as result
order by
    result.{{ columns[0].name | sql }}
    {% if table in ("predictions", "cross_similar_items") %}
    , result.item_id
    {% endif %}
    {% if table != "predictions" %}
    , result.rank
    {% endif %}
{% endif %}
