-- Binary cosine that down-weights users with long histories and, adjustably, popular items.
select
    pow(count(*) over per_user, -{{ param("user_damping", 0.5) }} / 2) as preprocess,
    count(*) as norm,
    pow(norm_i, {{ param("item_damping", 0.5) }}) as size_i,
    pow(norm_j, {{ param("neighbor_damping", 0.5) }}) as size_j,
    dot / (size_i * size_j) as similarity
