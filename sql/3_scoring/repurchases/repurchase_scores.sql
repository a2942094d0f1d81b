-- One row per user and purchased item: the likelihood of a repurchase, on the scale of scores.sql.
-- Inputs: purchase_counts, repurchase_rates, popularity (unless --trend is none)
select
    user_key,
    item_key,
    2 * decayed_purchase_count * repurchase_rate{% if popularity %} * coalesce(trend, 1){% endif %} as score,
    item_key as because_key
from {{ ref("purchase_counts") }} as purchase_counts
join {{ ref("repurchase_rates") }} as rates using (item_key)
{% if popularity %}
left join {{ ref("popularity") }} as item_popularity using (item_key)
{% endif %}
