-- 1 / (1 + Euclidean distance) between two items' vectors, in which a missing value is 0.
select
    sum(value * value) as norm,
    norm_i - 2 * dot + norm_j as squared_distance,
    -- Equal vectors can leave a rounding error, which the square root would magnify.
    1 / (1 + if(squared_distance > (norm_i + norm_j) * 1e-14, sqrt(squared_distance), 0)) as similarity
