"""Batches of episodes, and what each measured."""
