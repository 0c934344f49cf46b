"""The replay viewer, installed as `pyulerl.viewer`."""
