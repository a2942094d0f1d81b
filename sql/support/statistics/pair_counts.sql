-- One row: how many of the pairs that are to be rated have known ids.
-- Inputs: pairs (--pairs), users, items
select count(*) as pairs_asked, count(users.key) as pairs_with_known_user, count(items.key) as pairs_with_known_item
from (select distinct user_id, item_id from {{ ref("pairs") }}) as asked
left join {{ ref("users") }} as users on users.id = user_id
left join {{ ref("items") }} as items on items.id = item_id
