-- One row per test user and rank in another system's list. An unknown item occupies a rank, and a duplicate does not.
-- Inputs: list_rows (--lists), users, items, test_users
-- Parameters: list_length
with ranked_entries as (
    select user_id, item_id, row_number() over (partition by user_id order by min(rank), item_id) as rank
    from {{ ref("list_rows") }}
    group by user_id, item_id
)

select users.key as user_key, items.key as item_key, rank
from ranked_entries
join {{ ref("users") }} as users on users.id = ranked_entries.user_id
left join {{ ref("items") }} as items on items.id = ranked_entries.item_id
where rank <= {{ list_length }} and users.key in (select user_key from {{ ref("test_users") }})
