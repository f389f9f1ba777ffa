"""The steps of `model`."""
