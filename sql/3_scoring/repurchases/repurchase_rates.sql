-- One row per item: its repurchases per opportunity, and the share of users whose latest basket contains it.
-- Inputs: purchase_counts
with global_totals as (
    select
        (sum(purchase_count - 1) + 1e-3) / (sum(opportunity_count) + 1) as global_rate,
        count(distinct user_key) as user_count
    from {{ ref("purchase_counts") }}
),

item_totals as (
    select
        item_key,
        sum(purchase_count - 1) as repurchase_count,
        sum(opportunity_count) as opportunity_count,
        count_if(positions_back = 0) as latest_basket_count
    from {{ ref("purchase_counts") }}
    group by item_key
)

select
    item_key,
    -- Shrink repurchase_rate toward 0.25 * global_rate.
    global_rate * (repurchase_count + 1) / (global_rate * opportunity_count + 4) as repurchase_rate,
    latest_basket_count * 1e0 / user_count as latest_share
from item_totals
cross join global_totals
