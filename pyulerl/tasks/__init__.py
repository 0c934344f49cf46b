"""The built-in tasks. Each module has a `TASK`, and is found by its name."""
