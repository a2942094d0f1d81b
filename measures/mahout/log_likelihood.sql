-- Mahout's 1 - 1 / (1 + G), where G is Dunning's ratio, also for negatively associated items.
-- With squash=0 it is G itself, as in Mahout's Spark drivers.
select
    1 as preprocess,
    count(*) as norm,
    num_users - norm_i as without_i,
    num_users - norm_j as without_j,
    norm_i - dot as only_i,
    norm_j - dot as only_j,
    without_i - only_j as neither,
    2 * (
        dot * ln(dot * num_users / (norm_i * norm_j))
        + coalesce(only_i * ln(only_i * num_users / (norm_i * without_j)), 0)
        + coalesce(only_j * ln(only_j * num_users / (without_i * norm_j)), 0)
        + coalesce(neither * ln(neither * num_users / (without_i * without_j)), 0)
    ) as g_squared,
    g_squared / (1 + {{ param("squash", 1) }} * g_squared) as similarity
