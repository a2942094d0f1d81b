-- One row per item: what `recommend` needs of a model besides its weights. Other stored tables refer to `key`.
-- Inputs: items, popularity, item_biases (if they were fitted), item_groups (--items, if given)
select
    items.id as item_id,
    coalesce(popularity, 0) as popularity,
    {{ ("coalesce(bias, 0)" if item_biases else "cast(null as double)") | sql }} as bias,
    items.key,
    coalesce(demand, 0) as demand,
    coalesce(trend, 1) as trend,
    {{ ("coalesce(is_eligible, false)" if item_groups else "true") | sql }} as is_eligible,
    -- NULL for an item that is not in --items.
    {{ ("cap_group" if item_groups else "cast(null as int)") | sql }} as cap_group
from {{ ref("items") }} as items
left join {{ ref("popularity") }} as item_popularity on item_popularity.item_key = items.key
{% if item_biases %}
left join {{ ref("item_biases") }} as item_biases on item_biases.item_key = items.key
{% endif %}
{% if item_groups %}
left join {{ ref("item_groups") }} as item_groups on item_groups.item_key = items.key
{% endif %}
