"""Driving a tuner, and learning from its runs."""
