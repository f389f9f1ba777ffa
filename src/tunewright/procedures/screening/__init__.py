"""The design of a screening."""
