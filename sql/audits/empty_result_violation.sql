-- One row, if there are no neighbors at all.
-- Inputs: similar_items
select
    'not_empty: No pair has both enough shared users (--min-support) and a defined similarity above 0 (or --threshold).' as violation,
    'no neighbors' as example
from {{ ref("similar_items") }}
having count(*) = 0
