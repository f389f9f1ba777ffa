"""What every question shares: its instances, objective and budget, the making of runs, and the verdict."""
