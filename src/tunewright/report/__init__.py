"""Results and progress, as people and other programs read them."""
