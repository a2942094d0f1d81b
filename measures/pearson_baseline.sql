-- Correlation of baseline residuals over shared users, shrunk toward 0 if the support is low.
select
    residual as preprocess,
    dot / sqrt(sum(value_i * value_i) * sum(value_j * value_j)) as correlation,
    round(correlation, 12) * (support - 1) / (support - 1 + {{ param("shrinkage", 100) }}) as similarity
