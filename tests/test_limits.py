"""Input beyond a stated limit is refused in one line, before any memory is spent on it."""

import io
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np

import pyulerl
from tests.conftest import untrained

STORED = Path(__file__).with_name("data") / "format-1"
CONFIGS = {
    "race": [
        "[controller]\npopulation = 10001",
        "[controller]\npopulation = 10000\nrandom_starts = 1000",
        "[controller]\noptimiser = 'cma-es'\n[driver]\nhidden = 54",
        "[compressor]\npopulation = 10000\n[driver]\nmaps = 64",
        "[compressor]\nframes = 1000000000",
        "[trial]\nseconds = 1e9",
        f"track = {['training'] * 101}",
        'track = "S1000000000 L180 S1000000000 L180"',
        "# " + "x" * 1_000_000,
    ],
    "river": [
        "[search]\nelites = 40",
        "[rules]\nsize = 100000",
        "[rules]\nstones = 100000",
        "[refine]\nsearched_worlds = 10000000000",
    ],
    "gym": [
        "[networks]\nsize = 100000",
        "[networks]\nhidden = 100000",
        "[controller]\npopulation = 10000\nepisodes = 1000",
    ],
}
COMMANDS = [
    "race train --generations 10000001",
    "river train --runs 100001",
    "river train --threads 1025",
    "race train --track /dev/zero",
    "race eval race --trials 1000000000",
    "race eval race --seconds 1e9",
    "river eval river-set --worlds 10000000000",
    "river eval river-set --world /dev/zero",
    "river eval river-set --step-limit 10000000000",
    "gym eval gym --episodes 10000000000",
    "view race --record a.png --size 99999x99999",
    "view race --record a.png --seconds 1e9",
    "sweep huge.toml",
    "race eval claims-much",
    "race eval bomb",
]
CAPPED = """
import resource, sys
from pyulerl import cli, gym, race, river, viewer
held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + 400_000_000,) * 2)
print(*(cli.run(line.split()) for line in sys.argv[1:]))
"""


def test_each_is_refused_under_a_cap_on_memory():
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "shape": (10**12,), "fortran_order": False})
    for name, content, method in ("claims-much", b"", zipfile.ZIP_STORED), ("bomb", bytes(10**7), zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(Path(shutil.copytree("race", name), "champions.npz"), "w", method) as archive:
            archive.writestr("compressor/genomes.npy", header.getvalue() + content)
    Path("huge.toml").write_text(f'task = "river"\n[grid]\nseed = {[*range(999)]}\ngenerations = {[*range(1, 999)]}')
    commands = list(COMMANDS)
    for task, texts in CONFIGS.items():
        for number, text in enumerate(texts):
            Path(f"{task}{number}.toml").write_text(text)
            commands.append(f"{task} train {'CartPole-v1' * (task == 'gym')} --config {task}{number}.toml")

    done = subprocess.run([sys.executable, "-c", CAPPED, *commands], capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["2"] * len(commands), done.stderr
    assert len(done.stderr.splitlines()) == len(commands) and "CartPole" not in done.stderr
    assert not Path("runs").exists()


def test_allowed_settings_that_need_too_much_memory_are_one_line():
    command = "race train --set driver.maps=32 --set compressor.population=10000"
    done = subprocess.run([sys.executable, "-c", CAPPED, command], capture_output=True, text=True, timeout=120)
    (line,) = done.stderr.splitlines()
    assert done.stdout == "2\n" and "there is not enough memory" in line


def test_a_run_on_the_most_and_longest_tracks_opens():
    straights = [" ".join([f"S{1 + (number + 1) / 100:.2f}"] * 900) for number in range(100)]
    tracks = [f"{each} L180 {each} L180" for each in straights]
    untrained("race", "a", track=tracks)
    assert len(pyulerl.load("a").config.track) == 100 and Path("a/config.toml").stat().st_size > 1_000_000
