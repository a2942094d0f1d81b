-- One row per rating, with its difference from the baseline.
-- Inputs: interactions, user_baselines, item_biases
with differences as (
    select user_key, item_key, value, time, value - baseline - coalesce(bias, 0) as difference
    from {{ ref("interactions") }} as interactions
    join {{ ref("user_baselines") }} as user_baselines using (user_key)
    left join {{ ref("item_biases") }} as item_biases using (item_key)
    where value is not null
)

-- The mean of equal ratings can have a rounding error, which must not count as a residual.
select user_key, item_key, value, time, if(abs(difference) > abs(value) * 1e-13, difference, 0e0) as residual
from differences
