-- One row per test user and previously purchased item, ranked by purchase count and then by recency.
-- Inputs: purchase_counts, test_users, eligible_items (optional), blocked_pairs
-- Parameters: list_length
with ranked_purchases as (
    select
        user_key,
        item_key,
        purchase_count,
        row_number() over (partition by user_key order by purchase_count desc, positions_back, item_key) as rank
    from {{ ref("purchase_counts") }} as purchase_counts
    left anti join {{ ref("blocked_pairs") }} as blocked_pairs using (user_key, item_key)
    where user_key in (select user_key from {{ ref("test_users") }})
        {% if eligible_items %}
        and item_key in (select item_key from {{ ref("eligible_items") }})
        {% endif %}
)

select * from ranked_purchases where rank <= {{ list_length }}
