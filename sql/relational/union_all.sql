-- One row per row of either table, with the requested columns.
-- Inputs: first (any table), second (any table)
-- Parameters: columns
select {{ columns | map("sql") | listed }} from {{ ref("first") }}
union all
select {{ columns | map("sql") | listed }} from {{ ref("second") }}
