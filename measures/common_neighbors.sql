-- The number of users who interacted with both items.
select
    1 as preprocess,
    count(*) as norm,
    dot as similarity,
    least(norm_i, norm_j) as upper_bound
