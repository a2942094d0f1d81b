"""The DuckDB engine: client.py runs statements, catalog.py adds stored objects, and engine.py adds work tables."""
