-- Jaccard with separate weights for users of only the item (alpha) and only the candidate (beta).
select
    1 as preprocess,
    count(*) as norm,
    {{ param("alpha", 0.5) }} * (norm_i - dot) as only_i,
    {{ param("beta", 0.5) }} * (norm_j - dot) as only_j,
    dot / (dot + only_i + only_j) as similarity
