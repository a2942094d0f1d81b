-- One row per distinct string in the text columns of the lookups, with a number that the kernel compares instead.
-- Inputs: none
-- Parameters: text_columns
with text_values as (
    {% for query, column in text_columns %}
    select {{ column }} as text_value from ({{ query }}) as lookup
    {{ ("" if loop.last else "union all") | sql }}
    {% endfor %}
)

select text_value, row_number() over (order by text_value) as code
from (select distinct text_value from text_values) as distinct_values
