"""Runs a pyulerl command as a user would."""

import subprocess
import sys
import time

# A child's peak memory begins at its parent's, so a small process starts the command.
_METER = "import os, resource, sys; code = os.spawnv(0, sys.executable, sys.argv[1:]); "
_METER += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(code)"


def command(*arguments):
    """Its seconds, and its peak memory in MB."""
    started = time.perf_counter()
    line = [sys.executable, "-S", "-c", _METER, sys.executable, "-m", "pyulerl", *map(str, arguments)]
    output = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    return time.perf_counter() - started, int(output.split()[-1]) / 1024
