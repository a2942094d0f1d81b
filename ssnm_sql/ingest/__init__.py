"""Locates tables and files, detects their layout and column roles, and reads them into validated events."""
