-- At most one row: a row of `source` whose `column` equals `value`, as an example for an error message.
-- Inputs: source (windowed_rows or auxiliary_ids)
-- Parameters: column, value
select * from {{ ref("source") }} where {{ column | sql }} = {{ value }} limit 1
