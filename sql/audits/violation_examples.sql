-- One row for each of the first max_rows violations, ordered by audit name.
-- Inputs: violations (the union of invalid_lists, blocked_recommendations and empty_result_violation)
-- Parameters: max_rows
select violation, example
from {{ ref("violations") }}
order by violation, example
limit {{ max_rows }}
