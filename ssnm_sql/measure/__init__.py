"""The measure language: locating, validating and compiling measure files."""
