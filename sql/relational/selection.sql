-- One row per row of a table that matches the filters, with the requested columns.
-- Inputs: source (any table)
-- Parameters: columns, filters
select {{ columns | map("sql") | listed }}
from {{ ref("source") }}
{% for column, value in filters.items() %}
{{ ("where" if loop.first else "and") | sql }} {{ column | sql }} = {{ value }}
{% endfor %}
