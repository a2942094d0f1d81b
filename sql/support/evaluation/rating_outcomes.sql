-- One row per test user, with the summed errors of one column of the predictions.
-- rmse holds the sum of squared errors, and mae the sum of absolute errors. Consumers divide and take the root.
-- Inputs: predictions, test_ratings
-- Parameters: column
select
    user_key,
    count(*) * 1e0 as sample_count,
    sum(pow({{ column | sql }} - value, 2)) as rmse,
    sum(abs({{ column | sql }} - value)) as mae,
    count(case when neighbors_used > 0 then 1 end) as neighbor_prediction_count
from {{ ref("predictions") }} as predictions
join {{ ref("test_ratings") }} as test_ratings using (user_id, item_id)
group by user_key
