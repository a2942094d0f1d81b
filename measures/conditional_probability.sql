-- The share of an item's users who also interacted with the candidate; alpha above 0 discounts popular candidates.
select
    1 as preprocess,
    count(*) as norm,
    norm_i * pow(norm_j, {{ param("alpha", 0) }}) as size,
    dot / size as similarity,
    least(norm_i, norm_j) / size as upper_bound
