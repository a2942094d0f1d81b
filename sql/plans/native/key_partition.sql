-- One row per input row of one grid row or one grid column. DuckDB computes the tiles one at a time.
-- Inputs: kernel_input
-- Parameters: partition_index, partition_count
select * from {{ ref("kernel_input") }} where abs(row_key % {{ partition_count }}) = {{ partition_index }}
