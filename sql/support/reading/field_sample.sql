-- One row for each of the first rows of a source: the fields of `columns`, as text.
-- Inputs: source_fields (with `columns` as its payload columns)
-- Parameters: columns, limit
select
    {% for column in columns %}
    left(cast(column_{{ loop.index }} as string), 60) as column_{{ loop.index }}{{ ("," if not loop.last else "") | sql }}
    {% endfor %}
from {{ ref("source_fields") }}
limit {{ limit }}
