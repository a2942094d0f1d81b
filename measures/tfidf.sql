-- Cosine of the square roots of the values, with a higher weight for users who have few items.
select
    sqrt(value) * ln(1 + num_items / count(*) over per_user) as preprocess,
    sqrt(sum(value * value)) as norm,
    dot / (norm_i * norm_j) as similarity
