"""Solvers for the case studies. They need the `solvers` extra, and the rest of tunewright never imports them."""
