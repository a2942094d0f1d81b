-- 1 / (1 + the number of users who interacted with exactly one of the two items).
select
    1 as preprocess,
    count(*) as norm,
    1 / (1 + norm_i + norm_j - 2 * dot) as similarity,
    1 / (1 + abs(norm_i - norm_j)) as upper_bound
