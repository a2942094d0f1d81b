-- Dunning's log-likelihood ratio, for pairs that co-occur more often than expected under independence.
select
    1 as preprocess,
    count(*) as norm,
    num_users - norm_i as without_i,
    num_users - norm_j as without_j,
    norm_i - dot as only_i,
    norm_j - dot as only_j,
    without_i - only_j as neither,
    -- Compare each count of the 2x2 table with its expected value. A difference of entropies would lose precision.
    2 * (
        dot * ln(dot * num_users / (norm_i * norm_j))
        + coalesce(only_i * ln(only_i * num_users / (norm_i * without_j)), 0)
        + coalesce(only_j * ln(only_j * num_users / (without_i * norm_j)), 0)
        + coalesce(neither * ln(neither * num_users / (without_i * without_j)), 0)
    ) as g_squared,
    if(num_users * dot > norm_i * norm_j, g_squared, 0) as similarity
