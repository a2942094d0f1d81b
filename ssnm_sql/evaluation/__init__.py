"""Train/test splits, quality metrics, comparisons with baselines, and the hyperparameter search."""
