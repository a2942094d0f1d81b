-- One row per user and candidate that blocking_side.sql has not blocked. An edited rules.sql could make an infinite
-- score finite, so those rows are dropped before it.
-- Inputs: blocked_scores (scores or rating_scores)
select * from {{ ref("blocked_scores") }} where score is null or abs(score) < 1e300
