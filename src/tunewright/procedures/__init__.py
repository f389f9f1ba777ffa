"""One file for each question. The folders hold their parts."""
