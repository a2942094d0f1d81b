-- Binary cosine with the exponent alpha on the item's user count and 1 - alpha on the candidate's.
select
    1 as preprocess,
    count(*) as norm,
    {{ param("alpha", 0.5) }} as alpha,
    pow(norm_i, alpha) * pow(norm_j, 1 - alpha) as size,
    dot / size as similarity,
    least(norm_i, norm_j) / size as upper_bound
