"""Every option, declared once for the command line, TOML files and the Python API."""
