-- One row per user with ratings: the mean of all ratings, plus the user's bias shrunk toward 0.
-- Inputs: interactions, item_biases, mean_rating
select user_key, mean_rating + sum(value - mean_rating - coalesce(bias, 0)) / (25 + count(*)) as baseline
from {{ ref("interactions") }} as interactions
left join {{ ref("item_biases") }} as item_biases using (item_key)
cross join {{ ref("mean_rating") }} as overall
where value is not null
group by user_key, mean_rating
