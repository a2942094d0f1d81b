-- One row: the number of rows of a table.
-- Inputs: source (any table)
select count(*) as row_count from {{ ref("source") }}
