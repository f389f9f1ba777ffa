"""Statistics on plain arrays. Each module is imported when it is used, since SciPy is slow to load."""
