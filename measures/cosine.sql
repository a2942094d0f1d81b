-- Cosine of the angle between two items' vectors of values.
select
    sqrt(sum(value * value)) as norm,
    dot / (norm_i * norm_j) as similarity
