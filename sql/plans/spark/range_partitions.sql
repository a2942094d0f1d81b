-- One row per row of a query that numbers its rows, without the number, partitioned by ranges of its order.
-- The query's own window would pass every row through one task. Nothing here reads the number, so Spark removes it.
-- Inputs: source (users, items, baskets, popularity_ranks or capped_popularity_ranks)
-- Parameters: partition_count, order_columns, columns
select *, spark_partition_id() as partition_index
from (
    select /*+ repartition_by_range({{ partition_count }}, {{ order_columns | map("sql") | listed }}) */
        {{ columns | map("sql") | listed }}
    from {{ ref("source") }}
)
