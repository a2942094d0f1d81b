-- One row for each of up to four items, from the most popular item to a long-tail item.
-- Inputs: popularity_ranks, popularity, items
select cast(items.id as string) as item_id, popularity
from {{ ref("popularity_ranks") }} as popularity_ranks
join {{ ref("popularity") }} as user_counts using (item_key)
join {{ ref("items") }} as items on items.key = item_key
cross join (select count(*) as item_count from {{ ref("popularity") }} where popularity >= 2)
where popularity_rank <= item_count
    and popularity_rank in (1, ceil(item_count * 0.1), ceil(item_count * 0.5), ceil(item_count * 0.85))
order by popularity_rank
