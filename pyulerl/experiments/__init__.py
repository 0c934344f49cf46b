"""Many sets of runs that end in tables: sweeps, and the papers' experiments."""
