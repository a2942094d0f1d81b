-- One row per item: the sum of its users' weights, for learned_weights.sql. Two totals are repeated on every row.
-- Inputs: vectors
with item_sums as (
    -- A user with m items has the weight m^-0.5, so the cubes on their m rows add up to that weight.
    select item_key, sum(user_weight) as weighted_count, sum(pow(user_weight, 3)) as total_weight_part
    from {{ ref("vectors") }}
    group by item_key
)

select item_key, weighted_count, mean_weighted_count, total_user_weight
from item_sums
cross join (select avg(weighted_count) as mean_weighted_count, sum(total_weight_part) as total_user_weight from item_sums)
