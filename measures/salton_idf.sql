-- The share of an item's users who also interacted with the candidate, times the candidate's inverse document frequency.
select
    1 as preprocess,
    count(*) as norm,
    ln(num_users / norm_j) as rarity,
    dot / norm_i * rarity as similarity,
    least(norm_i, norm_j) / norm_i * rarity as upper_bound
