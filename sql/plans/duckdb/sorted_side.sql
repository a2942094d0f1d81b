-- One row per row of one side of the join, sorted by its first column, so that a block scans only its own key range.
-- Inputs: side (of the join)
-- Parameters: columns
select {{ columns | map("sql") | listed }} from {{ ref("side") }} order by 1
