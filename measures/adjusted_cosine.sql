-- Cosine of ratings centered on each user's mean.
select
    -- The mean of equal ratings can have a rounding error, which must not count as variance.
    value - avg(value) over per_user as deviation,
    if(abs(deviation) > abs(value) * 1e-13, deviation, 0) as preprocess,
    sqrt(sum(value * value)) as norm,
    round(dot / (norm_i * norm_j), 12) as similarity
