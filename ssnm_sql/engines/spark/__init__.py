"""The Spark engine: client.py runs statements, catalog.py adds stored objects, and engine.py adds work tables.

pyspark is optional, so every module imports it inside the functions that need it.
"""
