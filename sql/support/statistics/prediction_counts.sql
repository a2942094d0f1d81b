-- One row: how many predictions there are, and how many of them rest on neighbours.
-- Inputs: predictions
select count(*) as predictions, count(case when neighbors_used > 0 then 1 end) as predictions_from_neighbors
from {{ ref("predictions") }}
