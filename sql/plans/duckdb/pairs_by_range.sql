-- One row per joined pair of a left row and a right row: item_pairs.sql or candidates.sql, for a range of left keys.
-- Inputs: left_side (of the join), right_side (of the join)
-- Parameters: join, is_blocked
select {{ (join.left_columns + join.right_columns[1:]) | map("sql") | listed }}
from {{ ref("left_side") }} as left_side
join {{ ref("right_side") }} as right_side using ({{ join.join_key | sql }})
{% if is_blocked %}
where {{ join.left.key | sql }} between :first_key and :last_key
{% endif %}
