-- One row per row of a table whose key columns occur in another table.
-- Inputs: source (any table), allowed_keys (any table with the key columns)
-- Parameters: key_columns
select source.*
from {{ ref("source") }} as source
left semi join {{ ref("allowed_keys") }} as allowed_keys
    {% for column in key_columns %}
    {{ ("on" if loop.first else "and") | sql }} allowed_keys.{{ column | sql }} = source.{{ column | sql }}
    {% endfor %}
