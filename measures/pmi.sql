-- Pointwise mutual information, weighted by how often the pair occurs.
select
    1 as preprocess,
    count(*) as norm,
    dot / num_users * ln(num_users * dot / (norm_i * norm_j)) as similarity
