-- One row per row of a result, read back from the CSV file that exported.sql made of it.
-- Inputs: text_rows (the file's rows, all text, its header among them)
-- Parameters: columns
{% set integer_columns = ("rank", "support", "neighbors_used") %}
select
    {% for name in columns if name.isidentifier() %}
    {% if name in integer_columns %}
    try_cast(text_rows.{{ name | sql }} as int)
    {%- elif name in ("similarity", "score", "prediction", "baseline") %}
    try_cast(text_rows.{{ name | sql }} as double)
    {%- else %}
    case when text_rows.{{ name | sql }} rlike '^\'+[ \\t\\r\\n]*[-=+@]'
        then substring(text_rows.{{ name | sql }}, 2) else text_rows.{{ name | sql }} end
    {%- endif %} as {{ name | sql }}{{ ("," if not loop.last else "") | sql }}
    {% endfor %}
from {{ ref("text_rows") }} as text_rows
where try_cast(text_rows.{{ ("rank" if "rank" in columns else "neighbors_used") | sql }} as int) is not null
