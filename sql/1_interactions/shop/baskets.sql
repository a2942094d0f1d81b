-- One row per basket, with a key as in users.sql, and its customer's key, which is NULL for a guest.
-- Inputs: basket_events, users
select cast(row_number() over (order by user_id) - 1 as int) as key, user_id as id, min(users.key) as customer
from {{ ref("basket_events") }} as events
left join {{ ref("users") }} as users on users.id = customer_id
group by user_id
