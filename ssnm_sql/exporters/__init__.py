"""Copies the results of a stored run to a target: a directory, a URI, plain tables, PostgreSQL or Redis."""
