-- Shared users as a fraction of the users of either item (Jaccard, Tanimoto).
select
    1 as preprocess,
    count(*) as norm,
    norm_i + norm_j - dot as either,
    dot / either as similarity,
    least(norm_i, norm_j) / greatest(norm_i, norm_j) as upper_bound
