"""The run folder: training writes it, and everything afterwards reads it."""
