-- One row per row of a small table, with a hint to broadcast it to every block.
-- Inputs: lookup (a table with one row per item)
select /*+ broadcast(lookup) */ * from {{ ref("lookup") }} as lookup
