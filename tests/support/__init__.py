"""Harnesses, oracles and test data that several test modules use."""
