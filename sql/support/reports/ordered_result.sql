-- One row per row of a stored result, in the order of its key columns.
-- Inputs: result (a stored result)
-- Parameters: order_columns, limit
select * from {{ ref("result") }}
order by {{ order_columns | map("sql") | listed }}
{% if limit is not none %}
limit {{ limit }}
{% endif %}
