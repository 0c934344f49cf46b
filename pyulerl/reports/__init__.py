"""Reports: figures, and the page that holds them. Nothing here trains."""

import contextlib
import importlib
import os
import sys

# A notebook passes its own backend on to the commands that it starts, and Matplotlib refuses to load where that is
# not installed. Our figures go to files, and need none.
if "matplotlib" not in sys.modules and (_backend := os.environ.pop("MPLBACKEND", None)):
    try:
        _matplotlib = importlib.import_module("matplotlib")
    finally:
        os.environ["MPLBACKEND"] = _backend
    with contextlib.suppress(ValueError):
        _matplotlib.rcParams["backend"] = _backend
