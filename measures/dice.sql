-- Shared users as a fraction of the two items' mean number of users (Dice, Sorensen).
select
    1 as preprocess,
    count(*) as norm,
    2 * dot / (norm_i + norm_j) as similarity,
    2 * least(norm_i, norm_j) / (norm_i + norm_j) as upper_bound
