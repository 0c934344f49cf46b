"""The built-in agents. Each module has an `Agent`, and is found by its name with - for _."""
