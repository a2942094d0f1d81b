-- One row per item with a positive interaction: its user count, its recent demand, and its trend.
-- The trend is the ratio of the item's demand to the demand that is expected from its user count.
-- Inputs: interactions
-- Parameters: half_life_seconds
with item_demand as (
    select
        item_key,
        count(*) as popularity,
        count(time) as dated_count,
        -- The exponent is capped so that very old events do not underflow to 0.
        sum(pow(0.5e0, least((newest_time - time) / {{ half_life_seconds }}, 500))) as demand
    from {{ ref("interactions") }} as interactions
    cross join (select max(time) as newest_time from {{ ref("interactions") }} where value > 0) as latest
    where value > 0
    group by item_key
),

mean_demand as (
    select coalesce(try_divide(sum(demand), sum(dated_count)), 0) as demand_per_user from item_demand
)

-- A pseudocount of 3 keeps the trend of a low-support item near 1.
select item_key, popularity, demand, (demand + 3) / (demand_per_user * dated_count + 3) as trend
from item_demand
cross join mean_demand
