"""Trains the same runs with an earlier commit and with this checkout: are the bits equal, and which is faster?

    python -m bench.against COMMIT [--only PART] [--whole | --calls] [--repeats N]

The commit is built once, under build/commits/. The exit status is 1 if any bits differ.
"""

import argparse
import collections
import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from bench.targets import duration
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
DRIVER = ShortRun("race train --generations 200", "driver.symmetric = false")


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


def python(site, folder, *arguments):
    """Without a `site`, with this checkout's package."""
    environment = os.environ | {"PYTHONPATH": str(site or "")}
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, arguments))} failed in {site or 'this checkout'}:\n{done.stderr}")
    return done.stdout


def trained(run, site):
    """The bits and the seconds."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        for arguments in run.commands(folder):
            python(site, folder, "-m", "pyulerl", *arguments)
        seconds = time.perf_counter() - started
        return bits_of(Path(folder)), seconds


def row(name, theirs, ours):
    equal = all(bits == theirs[0][0] for bits, _ in theirs + ours)
    before, now = (min(seconds for _, seconds in side) for side in (theirs, ours))
    return [name, "equal" if equal else "DIFFERENT", duration(before), duration(now), f"{before / now:.2f}×"]


def compared(name, run, site, repeats):
    # In turns, so that a change in the machine's pace falls on both.
    return row(name, *zip(*((trained(run, site), trained(run, None)) for _ in range(repeats)), strict=True))


def compared_calls(site, only, repeats):
    found = collections.defaultdict(lambda: ([], []))
    with tempfile.TemporaryDirectory() as folder:
        for arguments in DRIVER.commands(folder):
            python(site, folder, "-m", "pyulerl", *arguments)
        for side, package in [(0, site), (1, None)] * repeats:
            for line in python(package, folder, ROOT / "bench/calls.py", "run", only).splitlines():
                name, *bits_and_seconds = json.loads(line)
                found[name][side].append(bits_and_seconds)
    return [row(name, *sides) for name, sides in found.items()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commit")
    parser.add_argument("--only", default="", metavar="PART", help="the runs whose names hold this")
    parser.add_argument("--whole", action="store_true", help="runs of full length, for their times")
    parser.add_argument("--calls", action="store_true", help="single calls in place of runs")
    parser.add_argument("--repeats", type=int, default=1, metavar="N", help="the best of N times counts")
    given = parser.parse_args()
    runs = {name: run for name, run in (WHOLE_RUNS if given.whole else SHORT_RUNS).items() if given.only in name}
    if problem := torcs.readiness():
        print(f"leaving out the runs in TORCS: {problem}", file=sys.stderr)
        runs = {name: run for name, run in runs.items() if not run.needs_torcs}
    site = built(given.commit)
    compileall.compile_dir(ROOT / "pyulerl", quiet=1)  # as pip did for the other side
    if given.calls:
        rows = compared_calls(site, given.only, given.repeats)
    else:
        rows = [compared(name, run, site, given.repeats) for name, run in runs.items()]
    if not rows:
        parser.error(f"no name holds {given.only!r}")
    header = ["", "bits", given.commit, "here", "faster by"]
    print(Table(f"This checkout against {given.commit}", header, rows).markdown())
    sys.exit(any(row[1] != "equal" for row in rows))
