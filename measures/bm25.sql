-- Cosine of Okapi BM25 weights, with items as documents and users as terms.
select
    {{ param("k1", 1.2) }} as k1,
    {{ param("b", 0.75) }} as b,
    count(*) over per_user as user_items,
    ln(1 + (num_items - user_items + 0.5) / (user_items + 0.5)) as idf,
    count(*) over per_item / (num_interactions / num_items) as relative_length,
    -- A non-positive value, such as a return, does not count as a term occurrence.
    case when value > 0 then idf * value * (k1 + 1) / (value + k1 * (1 - b + b * relative_length)) end
        as preprocess,
    sqrt(sum(value * value)) as norm,
    dot / (norm_i * norm_j) as similarity
