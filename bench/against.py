"""Trains the same runs with an earlier commit and with this checkout: are the bits equal, and which is faster?

    python -m bench.against COMMIT [--only PART] [--whole] [--repeats N]

The commit is built once, under build/commits/. The exit status is 1 if any bits differ.
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from pyulerl import torcs
from pyulerl.base.tables import Table
from tests.short_runs import SHORT_RUNS, ShortRun

ROOT = Path(__file__).parents[1]
WHOLE_RUNS = {
    "race, paper": ShortRun("race train --recipe paper"),
    "race, best": ShortRun("race train"),
    "river, best, one core": ShortRun("river train --threads 1"),
    "river, author, 6 runs": ShortRun("river train --recipe author --runs 6 --generations 2000"),
}


def built(commit):
    """A folder that holds the package as it was at that commit."""
    name = subprocess.check_output(["git", "rev-parse", "--verify", f"{commit}^{{commit}}"], cwd=ROOT, text=True)
    site = ROOT / "build/commits" / name[:12]
    if not site.exists():
        site.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=site.parent) as folder:
            source = f"git+{ROOT.as_uri()}@{name.strip()}"
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", f"{folder}/site"]
            subprocess.run([*pip, source], check=True)
            Path(folder, "site").rename(site)
    return site


def bits_of(folder):
    """Every champion of every stage, and every row of the log."""
    found = {}
    for file in sorted(folder.rglob("champions.npz")):
        with np.load(file) as arrays:
            found |= {(file.parent.name, name): arrays[name].tobytes() for name in arrays}
        found[file.parent.name] = file.with_name("log.csv").read_bytes()
    assert found, f"nothing was trained in {folder}"
    return found


def trained(run, site):
    """The bits and the seconds. Without a `site`, from this checkout."""
    environment = os.environ | {"PYTHONPATH": str(site or "")}
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        for arguments in run.commands(folder):
            command = [sys.executable, "-m", "pyulerl", *arguments]
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
            if done.returncode:
                sys.exit(f"{' '.join(arguments)} failed in {site or 'this checkout'}:\n{done.stderr}")
        seconds = time.perf_counter() - started
        return bits_of(Path(folder)), seconds


def compared(name, run, site, repeats):
    # In turns, so that a change in the machine's pace falls on both.
    theirs, ours = zip(*((trained(run, site), trained(run, None)) for _ in range(repeats)), strict=True)
    equal = all(bits == theirs[0][0] for bits, _ in theirs + ours)
    before, now = (min(seconds for _, seconds in side) for side in (theirs, ours))
    return [name, "equal" if equal else "DIFFERENT", f"{before:.2f}", f"{now:.2f}", f"{before / now:.2f}×"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commit")
    parser.add_argument("--only", default="", metavar="PART", help="the runs whose names hold this")
    parser.add_argument("--whole", action="store_true", help="runs of full length, for their times")
    parser.add_argument("--repeats", type=int, default=1, metavar="N", help="the best of N times counts")
    given = parser.parse_args()
    runs = {name: run for name, run in (WHOLE_RUNS if given.whole else SHORT_RUNS).items() if given.only in name}
    if problem := torcs.readiness():
        print(f"leaving out the runs in TORCS: {problem}", file=sys.stderr)
        runs = {name: run for name, run in runs.items() if not run.needs_torcs}
    if not runs:
        parser.error(f"no run's name holds {given.only!r}")
    site = built(given.commit)
    compileall.compile_dir(ROOT / "pyulerl", quiet=1)  # as pip did for the other side
    rows = [compared(name, run, site, given.repeats) for name, run in runs.items()]
    header = ["run", "bits", f"{given.commit} (s)", "here (s)", "faster by"]
    print(Table(f"This checkout against {given.commit}", header, rows).markdown())
    sys.exit(any(row[1] != "equal" for row in rows))
