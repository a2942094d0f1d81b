-- One row per weight, plus one for each of the 100 items that are most frequent in the users' latest baskets.
-- Inputs: weights (or learned_weights), repurchase_rates
{% from "macros/source_keys.sql" import global_key %}
with frequent_items as (
    select item_key, latest_share
    from {{ ref("repurchase_rates") }}
    where latest_share > 0
    order by latest_share desc, item_key
    limit 100
)

select source_key, item_key, weight from {{ ref("weights") }}
union all
select {{ global_key }}, item_key, latest_share / 2 from frequent_items
