-- Cosine of ratings centered on each item's mean over all of its raters.
select
    -- The mean of equal ratings can have a rounding error, which must not count as variance.
    max(value) over per_item > min(value) over per_item as varies,
    if(varies, value - avg(value) over per_item, 0) as preprocess,
    sqrt(sum(value * value)) as norm,
    -- Rounding makes terms that cancel sum to exactly 0 in any order.
    round(dot / (norm_i * norm_j), 12) as similarity
