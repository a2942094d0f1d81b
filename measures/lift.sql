-- The ratio of two items' observed co-occurrence to the one expected under independence.
select
    1 as preprocess,
    count(*) as norm,
    num_users * dot / (norm_i * norm_j) as similarity,
    num_users / greatest(norm_i, norm_j) as upper_bound
