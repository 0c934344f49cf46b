"""The run folder: nothing is lost, and stopping changes nothing."""

import errno
import io
import os
import resource
import shutil
import signal
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest

import pyulerl
from pyulerl import InputError, race, river
from pyulerl.runs import files, training
from tests.conftest import SMALL_RACE, SMALL_RACE_TOML, contents, same_bits, same_run, spawn, wait_for

WARM_UPS = [
    {"optimiser": "cma-es", "population": 8, "generations": 3},
    {"population": 8, "generations": 3, "interleave_every": 2},
]
JOINT = {"optimiser": "diagonal-cma-es", "population": 6, "joint": True, "random_starts": 1, "random_tracks": 2}
JOINT |= {"run_up_m": 50}
SMALL_REFINEMENT = {
    "rounds": 2,
    "table_generations": 2,
    "filter_generations": 2,
    "table_worlds": 4,
    "filter_worlds": 4,
    "searched_worlds": 300,
}
KINDS = {
    "race": lambda **more: race.train("paper", **SMALL_RACE | {"seed": 0, "generations": 3} | more),
    "race in stages": lambda **more: race.train(
        "paper",
        **SMALL_RACE
        | {"seed": 0, "generations": 3, "warm_up": WARM_UPS, "controller": JOINT, "trial": {"seconds": 4}}
        | more,
    ),
    "river": lambda **more: river.train("paper", **{"seed": 0, "generations": 3} | more),
    "river in stages": lambda **more: river.train("best", **{"seed": 0, "refine": SMALL_REFINEMENT} | more),
}
STOPPED_EARLY = {name: train for name, train in KINDS.items() if name != "river in stages"}
each_kind = pytest.mark.parametrize("train", KINDS.values(), ids=KINDS)


@each_kind
def test_thread_counts_agree_and_seeds_differ(train):
    one = train(threads=1)
    assert same_run(one, train(threads=3))
    assert not same_bits(one.champion, train(seed=1).champion)


@pytest.mark.parametrize("train", STOPPED_EARLY.values(), ids=STOPPED_EARLY)
def test_a_finished_run_can_be_carried_further_after_a_move(train):
    train(out="a").path.rename("b")
    assert same_run(pyulerl.resume("b", generations=7), train(generations=7))
    before = contents(Path("b"))
    with pytest.raises(InputError, match="has done 7 generations already"):
        pyulerl.resume("b", generations=6)
    assert pyulerl.resume("b").finished and contents(Path("b")) == before


@each_kind
@pytest.mark.usefixtures("short_river_test")
def test_a_failure_at_any_write_leaves_a_run_that_resumes(train, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    writes, fail_at = 0, None

    def fsync(descriptor):
        nonlocal writes
        writes += 1
        if writes == fail_at:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    whole = train()
    for fail_at in range(2, writes + 1, 1 + 4 * (writes > 60)):  # 5 is prime to the 4 writes of a checkpoint
        writes = 0
        with pytest.raises(OSError, match="No space"):
            train(out=str(fail_at))
        partial = pyulerl.load(str(fail_at))
        assert not partial.finished
        assert len(partial.log["best"]) >= partial.position.generation and len(partial.history()) <= len(
            whole.history()
        )
        assert same_run(pyulerl.resume(str(fail_at)), whole), fail_at


def test_a_write_that_the_system_cuts_short_gives_one_line_and_resumes():
    Path("small.toml").write_text(SMALL_RACE_TOML)
    arguments = (
        "race",
        "train",
        "--recipe",
        "paper",
        "--config",
        "small.toml",
        "--seed",
        0,
        "--generations",
        3,
        "--out",
        "a",
    )
    process = spawn(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000)))
    assert process.communicate()[1].endswith(
        "pyulerl: a/checkpoint.npz: File too large; continue with: pyulerl resume a\n"
    )
    assert process.returncode == 2
    assert same_run(pyulerl.resume("a"), KINDS["race"]())


@pytest.mark.parametrize("runs", [None, 3])
def test_kills_and_ctrl_c_change_nothing(runs):
    Path("small.toml").write_text(SMALL_RACE_TOML)
    arguments = ["race", "train", "--recipe", "paper", "--config", "small.toml", "--seed", 0, "--out", "my run"]
    process = spawn(*arguments, "--generations", 100_000, "--threads", 2, *(["--runs", runs] if runs else []))
    wait_for(lambda: list(Path().glob("my run/**/checkpoint.npz")))
    with pytest.raises(InputError, match="is in use"):
        pyulerl.resume("my run")
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=20)[1].endswith("pyulerl: stopped; continue with: pyulerl resume 'my run'\n")
    assert process.returncode == 130

    for delay in 0.3, 0.6:
        process = spawn("resume", "my run", "--generations", 120, "--threads", 2)
        time.sleep(delay)
        process.kill()
        process.communicate(timeout=20)  # workers share this pipe, so they have gone too
    resumed, straight = pyulerl.resume("my run", generations=120), KINDS["race"](generations=120, runs=runs)
    assert all(map(same_run, resumed, straight)) if runs else same_run(resumed, straight)


def test_a_set_holds_the_runs_of_its_seeds():
    runs = KINDS["river"](runs=3, seed=5, out="set")
    assert [run.path.name for run in pyulerl.load("set")] == ["seed-5", "seed-6", "seed-7"]
    assert same_run(runs[1], KINDS["river"](seed=6))
    shutil.rmtree("set/seed-6")
    untouched = contents(Path("set/seed-5"))
    assert same_run(pyulerl.resume("set")[1], KINDS["river"](seed=6)) and contents(Path("set/seed-5")) == untouched


def test_out_never_overwrites():
    Path("empty").mkdir()
    KINDS["river"](out="empty")
    Path("notes.txt").write_text("mine")
    before = contents(Path())
    for out in "empty", "notes.txt", ".":
        for runs in None, 2:
            with pytest.raises(InputError, match="already exists"):
                KINDS["river"](out=out, runs=runs)
    assert contents(Path()) == before


def test_the_stored_config_is_a_config_and_holds_the_users_track():
    Path("mine").mkdir()
    Path("mine/oval.txt").write_text("S100 L180 S100 L180")
    Path("mine/a.toml").write_text('track = "oval.txt"\ngenerations = 2\n' + SMALL_RACE_TOML)
    first = race.train("paper", config="mine/a.toml")
    shutil.rmtree("mine")
    assert first.config.track == ("S100 L180 S100 L180",)
    assert same_run(first, race.train(config=first.path / "config.toml"))


def test_a_run_can_start_from_anothers_champion(race_run):
    run = race.train("paper", start_from=race_run.path, generations=1, controller={"initial_range": 0, "population": 4})
    assert same_bits(run.champion, race_run.champion) and same_bits(run.compressor, race_run.compressor)
    assert set(run.log["stage"]) == {"controller"}


def test_interleaving_and_joint_stages_change_the_compressor():
    run = KINDS["race in stages"](warm_up=[WARM_UPS[1] | {"generations": 12, "interleave_every": 1}], generations=1)
    compressors = [run.parts(index).compressor.tobytes() for index in range(len(run.history()))]
    assert compressors[0] == run.champions["compressor"].genomes[-1].tobytes() != compressors[-1]
    assert race.evaluate(run.compressor, run.champion) == run.summary["fitness"]


@pytest.mark.parametrize("name", ["config.toml", "summary.json", "log.csv", "champions.npz", "checkpoint.npz"])
@pytest.mark.parametrize("damage", ["empty", "half", "flipped", "missing"])
def test_a_damaged_file_is_named_and_nothing_else_is_harmed(pyulerl_, name, damage):
    file = KINDS["race"](out="a").path / name
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 0xFF
    file.write_bytes({"empty": b"", "half": content[: len(content) // 2], "flipped": content}.get(damage, b""))
    if damage == "missing":
        file.unlink()
    before = contents(Path("a"))
    message = pyulerl_("resume", "a", "--generations", 9).refusal()
    assert "damaged" in message and name in message
    assert contents(Path("a")) == before


def test_champions_are_not_a_checkpoint():
    KINDS["race"](out="a")
    with pytest.raises(InputError, match="give the whole run folder"):
        pyulerl.resume("a/champions.npz")
    shutil.copy("a/champions.npz", "a/checkpoint.npz")
    with pytest.raises(InputError, match="it is not a checkpoint"):
        pyulerl.resume("a", generations=9)


def test_arrays_that_claim_to_be_huge_or_pickled_are_refused():
    for header in {"descr": "<f4", "shape": (10**12,)}, {"descr": "|O", "shape": (1,)}:
        content = io.BytesIO()
        np.lib.format.write_array_header_1_0(content, header | {"fortran_order": False})
        with zipfile.ZipFile("x.npz", "w") as archive:
            archive.writestr("a.npy", content.getvalue() + bytes(8))
        with pytest.raises(InputError, match="damaged"), files.reading(Path("x.npz")):
            files.decode_arrays(Path("x.npz").read_bytes())
