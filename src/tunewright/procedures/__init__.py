"""The questions that a study answers, and the parts that they share."""
