-- At most one row: a list key that has the same numeric value as requested_id, such as 007 for 7.
-- Inputs: result (similar_items or recommendations)
-- Parameters: key_column, requested_id
select distinct cast({{ key_column.name | sql }} as string) as id
from {{ ref("result") }}
where try_cast({{ key_column.name | sql }} as double) = try_cast({{ requested_id }} as double)
limit 1
