"""Targets, workers and the store. Nothing is imported here, because every worker process loads this package."""
