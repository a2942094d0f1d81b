-- Mahout's 1 / (1 + Euclidean distance), which skips a pair whose products cancel.
select
    sum(value * value) as norm,
    case when dot <> 0 then 1 / (1 + sqrt(greatest(0, norm_i - 2 * dot + norm_j))) end as similarity
