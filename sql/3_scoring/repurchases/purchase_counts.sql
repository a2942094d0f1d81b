-- One row per user and item that was not returned: the number of purchases, and of repurchase opportunities since.
-- Inputs: purchase_occasions, interactions
with numbered_occasions as (
    select *, dense_rank() over (partition by user_key order by time desc nulls last) - 1 as positions_back
    from {{ ref("purchase_occasions") }}
)

select
    user_key,
    item_key,
    sum(purchase_count) as purchase_count,
    -- A purchase has the weight (1 + positions_back)^-0.5. Its opportunities are the sum of that over the later positions.
    sum(purchase_count * pow(1 + positions_back, -0.5e0)) as decayed_purchase_count,
    sum(if(time is null, purchase_count, 2 * (sqrt(positions_back + 0.5e0) - sqrt(0.5e0)))) as opportunity_count,
    min(positions_back) as positions_back
from numbered_occasions
left semi join (select user_key, item_key from {{ ref("interactions") }} where value > 0) as positive_pairs
    using (user_key, item_key)
group by user_key, item_key
