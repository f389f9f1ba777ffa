"""What `simplify` and `extend` share."""
