"""The race's tracks, for both of its simulators."""
