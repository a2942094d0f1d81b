-- Pointwise mutual information, normalized to the range from -1 to 1.
select
    1 as preprocess,
    count(*) as norm,
    -- If every user has both items, the quotient is 0 / 0, and its limit is 1.
    if(dot = num_users, 1, ln(num_users * dot / (norm_i * norm_j)) / ln(num_users / dot)) as similarity
