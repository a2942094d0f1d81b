-- One row per join key: its rows on the right side, as parallel lists.
-- Inputs: right_side (of the join)
-- Parameters: join
select
    {{ join.join_key | sql }},
    {% for name in join.right.payload_columns %}
    collect_list({{ name | sql }}) as {{ name | sql }}_list,
    {% endfor %}
    collect_list({{ join.right.key | sql }}) as right_keys
from {{ ref("right_side") }}
group by {{ join.join_key | sql }}
