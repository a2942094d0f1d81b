"""Executes the two top-k joins: the algorithm's own SQL on small inputs, and a blocked or native plan on large ones."""
