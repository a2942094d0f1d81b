-- At most one row: the first basket id that more than one user has.
-- Inputs: events
select basket_id, count(distinct user_id) as user_count
from {{ ref("events") }}
where basket_id is not null
group by basket_id
having count(distinct user_id) > 1
order by basket_id
limit 1
