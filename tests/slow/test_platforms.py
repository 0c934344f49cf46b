"""The kernels on other processors, from another compiler, and under the sanitisers.

On Debian they need: apt install clang g++-aarch64-linux-gnu qemu-user
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCES = [ROOT / name for name in ("tests/native/same_bits.cpp", "csrc/kernels/table.cpp", "csrc/base/job.cpp")]
FLAGS = [
    "-std=c++17",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-pthread",
    "-Wall",
    "-Werror",
    "-DPYULERL_TABLE=baseline_kernels",
]
AVX2 = ["-mavx2", "-mfma"]
CHECKED = "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def checksums(compiler, *flags, emulator=(), folder=Path()):
    output(compiler, *FLAGS, f"-I{ROOT / 'csrc'}", *flags, *SOURCES, "-o", folder / "same_bits")
    return output(*emulator, (folder / "same_bits").absolute())


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    found = checksums("g++", "-O3", *AVX2, folder=tmp_path_factory.mktemp("native"))
    sums = [line.split()[1] for line in found.splitlines()]
    assert len(set(sums)) == len(sums) == 16 and "0" not in sums
    return found


def test_arm(expected):
    assert checksums("aarch64-linux-gnu-g++", "-O3", "-static", emulator=["qemu-aarch64"]) == expected


def test_clang(expected):
    assert checksums("clang++", "-O3", *AVX2) == expected


def test_thread_sanitiser(expected):
    assert checksums("g++", "-O1", "-fsanitize=thread", *AVX2, emulator=["setarch", "-R"]) == expected


def test_the_package_on_a_processor_without_avx():
    code = """
import numpy as np
from pyulerl import race, river
from pyulerl.base import hardware
rng = np.random.default_rng(0)
print(hardware.ISA)
print(race.evaluate(rng.random(993) - 0.5, rng.random((2, 33)), seconds=2).tolist())
print(river.landscape(rng.random((20, 20)), rng.random(9) / 5).tolist())
"""
    here = output(sys.executable, "-c", code).splitlines()
    old = os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}  # in case NumPy is being told of a newer one
    emulated = output("qemu-x86_64", "-cpu", "Nehalem", sys.executable, "-c", code, env=old).splitlines()
    assert emulated == ["baseline", *here[1:]]


def test_the_native_tests_under_the_address_and_undefined_behaviour_sanitisers():
    for name in output("git", "ls-files", cwd=ROOT).splitlines():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, name)
    output(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--target",
        "site",
        ".",
        env=os.environ | {"CXXFLAGS": CHECKED, "LDFLAGS": CHECKED},
    )
    shutil.rmtree("pyulerl")
    runtimes = [output("g++", f"-print-file-name={name}").strip() for name in ("libasan.so", "libstdc++.so")]
    env = os.environ | {
        "PYTHONPATH": str(Path("site").absolute()),
        "LD_PRELOAD": " ".join(runtimes),
        "ASAN_OPTIONS": "detect_leaks=0",
        "PYTHONMALLOC": "malloc",
    }
    assert "__asan_init" in output(
        "nm", "-D", output(sys.executable, "-c", "from pyulerl import _core; print(_core.__file__)", env=env).strip()
    )
    files = [
        f"tests/test_{name}.py"
        for name in ("mpcnn", "simulator", "trials", "river", "envs", "boundary", "torcs_faults")
    ]
    # The sanitisers hold on to freed memory, and make the tests that first train an agent take many minutes.
    left_out = ("memory_stays", "in_torcs", "best_recipe", "fuzzing", "training_scores", "bad_datagrams", "no_answer")
    output(sys.executable, "-m", "pytest", "-x", "-s", *files, "-k", f"not ({' or '.join(left_out)})", env=env)
