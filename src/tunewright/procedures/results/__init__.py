"""What the questions return. The terminal, ``--json``, the store and the report all show these same fields."""
