-- One row: the errors over all test pairs.
-- Inputs: rating_outcomes
select
    sqrt(sum(rmse) / sum(sample_count)) as rmse,
    sum(mae) / sum(sample_count) as mae,
    cast(sum(neighbor_prediction_count) as bigint) as predictions_from_neighbors
from {{ ref("rating_outcomes") }}
