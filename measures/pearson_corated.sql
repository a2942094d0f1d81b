-- Pearson correlation, with means and deviations taken over the users who rated both items.
select
    support * sum(value_i * value_i) as squares_i,
    support * sum(value_j * value_j) as squares_j,
    squares_i - sum(value_i) * sum(value_i) as spread_i,
    squares_j - sum(value_j) * sum(value_j) as spread_j,
    support * dot - sum(value_i) * sum(value_j) as covariation,
    -- A smaller spread is rounding error: the ratings are equal and the correlation undefined.
    case
        when spread_i > squares_i * 1e-13 and spread_j > squares_j * 1e-13
            then round(covariation / sqrt(spread_i * spread_j), 12)
    end as similarity
