-- One row per joined pair of a left row and a right row: item_pairs.sql or candidates.sql, for Spark.
-- Inputs: blocks (blocks_by_broadcast or blocks_by_shuffle)
-- Parameters: join
select
    {{ join.left_columns | map("sql") | listed }},
    {% for name in join.right.payload_columns %}
    {{ name | sql }}_list[list_index] as {{ name | sql }},
    {% endfor %}
    {{ join.right.key | sql }}
from {{ ref("blocks") }}
lateral view posexplode(right_keys) as list_index, {{ join.right.key | sql }}
