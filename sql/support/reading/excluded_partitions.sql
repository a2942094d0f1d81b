-- One row per partition of a directory that does not satisfy `condition`.
-- Inputs: none
-- Parameters: partition_columns, partitions, condition
with partition_values as (
    select partition_index{% for column in partition_columns %}, cast(value_{{ loop.index }} as string) as {{ column }}{% endfor %}

    from (values {% for partition in partitions %}({{ loop.index0 }}, {{ partition | listed }}){{ ("," if not loop.last else "") | sql }}{% endfor %})
        as literal_rows(partition_index{% for column in partition_columns %}, value_{{ loop.index }}{% endfor %})
)

select partition_index from partition_values where {{ condition }} is not true
