"""What every other layer stands on: checks, errors, settings, the lookup by name, hardware and processes."""
