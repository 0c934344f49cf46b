from pathlib import Path

import pytest

from pyulerl import InputError
from pyulerl.base import hardware
from pyulerl.runs.configuring import configure


def from_file(content, task="race", **settings):
    Path("a.toml").write_bytes(content.encode() if isinstance(content, str) else content)
    return configure(task, "a.toml", **settings)


def test_flags_beat_the_file_and_the_file_beats_the_recipe():
    config = from_file(
        'recipe = "author"\nseed = 1\ngenerations = 5\n[rules]\niota = 2', "river", seed=0, generations=None
    )
    assert (config.seed, config.generations, config.rules.iota, config.rules.step_limit) == (0, 5, 2, 200)


def test_without_a_seed_one_is_drawn():
    assert configure("race").seed != configure("race").seed


def test_a_file_as_people_save_it():
    clean = from_file(
        'recipe = "paper"\nseed = 1\ntrack = ["test-2"]\n[controller]\nmutation_rate = 0.5\nmutate = "each"'
    )
    assert clean == from_file(
        '\ufeff# café\r\nRecipe = "Paper"\r\n\r\n\tSEED=1\r\nTrack = "TEST-2"\r\n'
        '[Controller]\r\nmutation-rate = 0.5\r\nmutate = "Each "\r\n'
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("generatoins = 5", "a.toml: unknown key 'generatoins'; the nearest known is 'generations'"),
        ("[controller]\npopulaton = 5", "the nearest known is 'controller.population'"),
        ("[[warm_up]]\njiont = true", "the nearest known is 'warm_up.joint'"),
        ("stall_seconds = 5", "the nearest known is 'trial.stall_seconds'"),
        ("seed = 1\nSeed = 2", "'seed' is given twice"),
        ("[controller]\npopulation = 1000000", "controller.population: expected int <= 10000"),
        ("[trial]\nseconds = 1e9", "trial.seconds: expected float <= 10000"),
        ("[trial]\nseconds = nan", "trial.seconds must be finite"),
        ("[trial]\nseconds = 2,5", "line 2.*write decimals with a point"),
        ('seed = "one"', "seed: expected int, got str"),
        ("controller = 3", "controller: expected object"),
        ('recipe = "fast"', "recipe must be one of"),
        ('task = "river"', "task must be race here"),
        ("track = []", "track: expected array of length >= 1"),
        ("seed = 1".encode("utf-16"), "not UTF-8"),
    ],
)
def test_mistakes_are_named(content, message):
    with pytest.raises(InputError, match=message):
        from_file(content)


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "max 100000", "a/cpu.max": "100000 100000", "a/b/cpu.max": "400000 100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, hardware.MAX_THREADS),
    ],
)
def test_a_containers_quota_limits_the_threads(tmp_path, files, cores):
    for name, content in (files | {"membership": "0::/a/b\n"}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    assert hardware.cpu_quota(tmp_path, tmp_path / "membership") == cores
