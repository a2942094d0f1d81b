-- One row: the mean of all ratings.
-- Inputs: interactions
select avg(value) as mean_rating from {{ ref("interactions") }}
