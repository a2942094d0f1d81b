-- One row per user and item of an input, as a matrix entry for --writeAllDatasets. The equal ranks sort them by id.
-- Inputs: entries (element_lines)
select distinct user_id as row_id, item_id as column_id, 1 as rank, value as strength
from {{ ref("entries") }}
