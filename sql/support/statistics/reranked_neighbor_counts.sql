-- One row: the size and the coverage of the neighbor lists after --max-per and --fallback-by.
-- Inputs: neighbors (capped_lists or fallback_neighbors)
select
    count(case when support > 0 then 1 end) as neighbors,
    count(case when rank = 1 and support > 0 then 1 end) as items_with_neighbors,
    count(case when support = 1 then 1 end) as neighbors_on_one_user,
    count(case when support = 0 then 1 end) as fallback_neighbors,
    count(case when rank = 1 and support = 0 then 1 end) as items_on_fallback_alone
from {{ ref("neighbors") }}
