import contextlib
import shutil
from pathlib import Path

import pytest

from pyulerl import InputError, race
from pyulerl.base import hardware
from pyulerl.base.settings import leaves, merged, nested, values_of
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


@pytest.mark.parametrize(
    ("task", "settings", "reason"),
    [
        ("race", {"controller": {"mutation_rate": 0.5}}, "diagonal-cma-es does not use it"),
        ("race", {"recipe": "paper", "compressor": {"mirrored": True}}, "cosyne does not use it"),
        ("race", {"recipe": "paper", "controller": {"run_up_m": 50}}, "random_starts is 0"),
        ("race", {"recipe": "paper", "warm_up": [{"compressor_step": 0.5}]}, "neither joint nor interleaved"),
        ("race", {"recipe": "paper", "driver": {"knows_engine": True}}, "senses_speed is false"),
        ("race", {"agent": "sensor-rnn", "driver": {"features": 5}}, "sensor-rnn does not use it"),
        ("race", {"agent": "sensor-rnn", "compressor": {"frames": 5}}, "has no compressor"),
        ("river", {"strategy": "s-sm", "search": {"filter_initial_scale": 2}}, "s-sm has no filter"),
        ("river", {"recipe": "paper", "refine": {"table_worlds": 5}}, "refine.rounds is 0"),
        ("gym", {"env": "pyulerl/Race-v0", "plane": "saturation"}, "the pictures have no colour"),
    ],
)
def test_a_setting_that_cannot_act_is_refused_with_the_reason(task, settings, reason):
    with pytest.raises(InputError, match=f"would do nothing, since .*{reason}"):
        configure(task, **settings)


def varied(value):
    other_words = {"one": "each", "each": "one", "tanh": "relu"}
    if isinstance(value, bool | str):
        return not value if isinstance(value, bool) else other_words.get(value)
    return value + 1 if isinstance(value, int) else (value / 16 or 0.01) if isinstance(value, float) else None


@pytest.mark.parametrize("recipe", ["paper", "best"])
def test_each_setting_of_the_race_is_refused_or_changes_the_run(recipe):
    """With a champion from each generation, and trials that end in every way."""
    compressor, trial = {"generations": 3, "population": 8, "frames": 4}, {"seconds": 14}
    stage = {"population": 8} | (
        {"random_tracks": 2, "validate_every": 1, "initial_range": 1} if recipe == "best" else {}
    )
    base = {
        "recipe": recipe,
        "seed": 0,
        "generations": 4,
        "compressor": compressor,
        "trial": trial,
        "controller": stage,
    }

    def log(settings):
        return (race.train(**settings).path / "log.csv").read_bytes()

    usual, dead = log(base), []
    for path, value in leaves(values_of(configure("race", **base))):
        # Training's own stops act only on a driver that goes on long enough to meet them.
        if (other := varied(value)) is not None and path not in ("trial.stop_on_damage",):
            with contextlib.suppress(InputError):
                config = configure("race", **merged(base, nested(path, other)))
                # To repeat the default of a setting that cannot act is allowed, since every config.toml does.
                idle = any(f"{path}.".startswith(f"{where}.") for where, _ in config.idle())
                dead += [path] * (not idle and log(merged(base, nested(path, other))) == usual)
    assert dead == []


def test_a_stored_config_is_a_config_whatever_was_once_allowed_in_it():
    stored = Path(shutil.copytree(Path(__file__).with_name("data") / "format-1/race", "old")) / "config.toml"
    stored.write_text(stored.read_text().replace("mirrored = false", "mirrored = true"))
    assert configure("race", stored).controller.mirrored
