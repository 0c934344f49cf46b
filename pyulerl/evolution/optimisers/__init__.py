"""The built-in optimisers. Each module has a `make`, and is found by its name with - for _."""
