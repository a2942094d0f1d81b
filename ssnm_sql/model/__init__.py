"""Composes the templates of sql/ into the fit and recommend stages. It returns relations and stores nothing."""
