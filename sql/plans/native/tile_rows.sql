-- One row per input row and Spark tile that needs it: the tiles of one grid row, or those of one grid column.
-- A tile is identified by a key that Spark's hash partitioning sends to a separate task.
-- Inputs: kernel_input, previous_inputs (this file, for the preceding inputs)
-- Parameters: input_index, side, value_counts, grid, tile_keys
{% if previous_inputs %}
select * from {{ ref("previous_inputs") }}
union all
{% endif %}
select
    element_at(
        array({{ tile_keys | listed }}),
        {% if side == "left" %}
        1 + pmod(row_key, {{ grid.row_count }}) * {{ grid.column_count }} + copy_index
        {% else %}
        1 + copy_index * {{ grid.column_count }} + pmod(row_key, {{ grid.column_count }})
        {% endif %}
    ) as tile,
    {{ input_index }} as input_index,
    row_key,
    join_key
    {# All inputs are shuffled as one table, so each is padded to the widest. #}
    {% for number in range(1, value_counts | max + 1) %}
    , {% if number <= value_counts[input_index] %}value_{{ number }}{% else %}0e0{% endif %} as value_{{ number }}
    {% endfor %}
from {{ ref("kernel_input") }}
lateral view explode(array({{ range(grid.column_count if side == "left" else grid.row_count) | listed }})) as copy_index
