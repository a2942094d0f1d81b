-- One row per row of a result, with the columns of its published view.
-- Inputs: result (a stored result)
-- Parameters: run_id
select *, {{ run_id }} as run_id from {{ ref("result") }}
