-- Log odds ratio of the two items' 2x2 contingency table, with 0.5 added to each count.
select
    1 as preprocess,
    count(*) as norm,
    norm_i - dot as only_i,
    norm_j - dot as only_j,
    num_users - norm_i - norm_j + dot as neither,
    ln((dot + 0.5) * (neither + 0.5) / ((only_i + 0.5) * (only_j + 0.5))) as similarity
