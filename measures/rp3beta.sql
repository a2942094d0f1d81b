-- A random walk from item to user to item, with a penalty (beta) on popular destinations.
select
    {{ param("alpha", 1) }} as alpha,
    pow(count(*) over per_user, -alpha / 2) as preprocess,
    count(*) as norm,
    dot / (pow(norm_i, alpha) * pow(norm_j, {{ param("beta", 0.5) }})) as similarity
