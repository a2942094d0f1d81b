"""One module per command, listed in registry.py. A command takes its settings and returns a serializable result."""
