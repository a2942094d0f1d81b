-- One row per item that backfill can add, with its rank by recent demand or by user count.
-- Inputs: popularity, eligible_items (--items)
-- Parameters: is_trending
{% from "macros/scores.sql" import rounded %}
with backfill_items as (
    -- The sort key is negated, so the most popular item comes first in ascending order.
    select item_key, -{{ rounded("demand") if is_trending else "popularity" | sql }} as sort_key
    from {{ ref("popularity") }}
    where popularity > 0
        {% if eligible_items %}
        and item_key in (select item_key from {{ ref("eligible_items") }})
        {% endif %}
)

select item_key, sort_key, row_number() over (order by sort_key, item_key) as popularity_rank from backfill_items
