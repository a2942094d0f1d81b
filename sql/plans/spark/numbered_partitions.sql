-- One row per row of range_partitions.sql, numbered by its index in its partition plus the sizes of the earlier ones.
-- Inputs: range_partitions (materialized, because Spark determines the ranges by sampling)
-- Parameters: number_column, first_number, order_columns, columns
with partition_offsets as (
    select partition_index, sum(count(*)) over (order by partition_index) - count(*) + {{ first_number }} as first_number
    from {{ ref("range_partitions") }}
    group by partition_index
)

select /*+ broadcast(partition_offsets) */
    cast(
        first_number + row_number() over (partition by partition_index order by {{ order_columns | map("sql") | listed }}) - 1
        as int
    ) as {{ number_column | sql }},
    {{ columns | map("sql") | listed }}
from {{ ref("range_partitions") }} as partitioned_rows
join partition_offsets using (partition_index)
