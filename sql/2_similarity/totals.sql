-- One row: the totals that a measure can use, counted after the cut.
-- Inputs: cut
-- Parameters: num_users
select
    cast({{ num_users or "count(distinct user_key)" | sql }} as double) as num_users,
    cast(count(distinct item_key) as double) as num_items,
    cast(count(*) as double) as num_interactions
from {{ ref("cut") }}
