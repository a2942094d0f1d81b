"""Builds SQL from the templates in sql/, and translates it between dialects."""
