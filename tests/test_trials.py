import multiprocessing
import signal
import time

import numpy as np
import pytest

from pyulerl import InputError, race
from pyulerl.base.hardware import Compute
from pyulerl.base.parts import AgentName
from pyulerl.networks.recurrent import Networks
from pyulerl.race.driver import agent_for
from pyulerl.simulators.builtin import BuiltInSimulator
from pyulerl.simulators.trials import Rules, Starts, jittered_starts, places_of
from tests import race_oracle
from tests.conftest import same_bits

TRACK = race.Track.load("training")
DESIGNS = [
    race.Design(),
    race.Design(activation="relu", symmetric=True, senses_speed=True, knows_engine=True, cleans=True),
    race.Design(senses_speed=True, raw_features=True),
    race.Design(hidden=7, features=5, maps=(4, 13, 6), symmetric=True, senses_speed=True),
]
ENDINGS = ("running", "time", "damage", "stalled", "strayed")


def drivers(rng, count, design=DESIGNS[0], own=False):
    built = design.architecture
    controllers = rng.uniform(-0.5, 0.5, (count, built.controller_size))
    controllers[:, built.hidden * (built.inputs + built.hidden + 4) + 2] = 1.5  # on the throttle
    return Networks.checked(built, rng.normal(0, 0.3, (count, built.compressor_size)[not own :]), controllers)


def genomes_of(some):
    return np.hstack([some.controllers, np.broadcast_to(some.compressors, (len(some), some.compressors.shape[-1]))])


def constant(steer, pedal):
    return Networks.checked(DESIGNS[0].architecture, np.zeros(993), np.append(np.zeros(30), [steer, steer, pedal]))


def drive(some, tracks=(TRACK,), places=(0, 0, 0), rules=None, threads=1, **settings):
    simulator = BuiltInSimulator(tracks, rules or Rules())
    return simulator.run_fused(some, Starts.on_each(len(tracks), places), Compute(threads), **settings)


@pytest.mark.parametrize("design", DESIGNS)
def test_a_whole_trial_matches_the_oracle_and_the_policy(rng, design):
    one, agent = drivers(rng, 1, design), agent_for(design)
    ((outcome, path, *_),) = BuiltInSimulator([TRACK], Rules(8)).record(agent, genomes_of(one), Starts.on_each(1))
    frames = race.render(TRACK, places_of(path), tilt=np.c_[path["pitch"], path["roll"]])[:-1]
    outputs = race_oracle.outputs(one.compressors, one.controllers[0], frames, design)
    commands = np.c_[path["steer"], path["pedal"]][1:]
    np.testing.assert_allclose(commands, np.c_[outputs[:, :2].mean(axis=1), outputs[:, 2]], atol=1e-4)

    policy = race.Policy(agent, genomes_of(one)[0])
    assert same_bits(np.float32([policy(frame) for frame in frames]), commands)
    policy.reset()
    assert policy(frames[0]) == tuple(commands[0])

    expected = race_oracle.score(path["distance_m"][-1], path["damage"][-1], 3.6 * path["speed"].max(), outputs)
    assert outcome["fitness"] == pytest.approx(expected, abs=1e-3)
    assert outcome["off_road"] == pytest.approx(np.mean(abs(path["left_m"][1:]) > 5))
    assert outcome["mean_offset_m"] == pytest.approx(np.mean(abs(path["left_m"][1:])), rel=1e-5)
    assert outcome["roughness"] == pytest.approx(np.mean(np.diff(outputs, axis=0, prepend=0) ** 2), abs=1e-5)
    assert path["distance_m"].max() > 5


@pytest.mark.parametrize("design", DESIGNS)
def test_the_general_rollout_gives_the_bits_of_the_fused_kernel(rng, design):
    genomes, agent = genomes_of(drivers(rng, 11, design, own=True)), agent_for(design)
    starts = Starts.on_each(2, [(0, 0, 0), (90, 3, 0.2)])._replace(variations=rng.normal((1, 1, 0), 0.002, (4, 3)))
    agent.at_once = 19
    fused, general = (
        BuiltInSimulator([TRACK, race.random_track(1)], Rules(9, True, 2, 9), fuses=fuses).run(
            agent, genomes, starts, Compute(2)
        )
        for fuses in (True, False)
    )
    assert len(set(fused["steps"].ravel())) > 3 and same_bits(fused, general)


def test_fitness_and_measures_are_of_the_worse_of_the_track_and_its_mirror(rng):
    some = drivers(rng, 9)
    sides = [drive(some, [track])[:, 0] for track in (TRACK, TRACK.mirrored())]
    assert all((side["steps"] == 125).all() for side in sides)
    assert {True, False} == set(sides[0]["fitness"] < sides[1]["fitness"])
    worse = np.where(sides[0]["fitness"] < sides[1]["fitness"], *sides)
    measures = race.evaluate(some.compressors, some.controllers, measures=True)
    assert measures.keys() >= {"fitness", "distance_m", "top_speed_kmh", "damage", "off_road", "mean_offset_m"}
    assert all(same_bits(values, worse[name]) for name, values in measures.items())
    assert same_bits(race.evaluate(some.compressors, some.controllers), worse["fitness"])


@pytest.mark.parametrize(("design", "own"), [(DESIGNS[0], False), (DESIGNS[1], True), (DESIGNS[3], True)])
def test_same_bits_for_any_split_thread_count_instruction_set_and_shortcut(rng, on_each_isa, design, own):
    some, rules = drivers(rng, 21, design, own), Rules(5, True, 2, 7)
    singly = [drive(Networks.of(some.architecture, genome[None]), rules=rules) for genome in genomes_of(some)]
    assert len(set(np.ravel(singly)["steps"])) > 1
    others = [drive(some, rules=rules, threads=threads, shortcuts=threads == 5) for threads in (1, 2, 5)]
    assert same_bits(singly, *others, *on_each_isa(lambda: drive(some, rules=rules)))


def test_skipping_flat_rows_changes_no_bit_on_the_road_on_the_grass_and_at_the_barrier(rng):
    some, places = drivers(rng, 6, DESIGNS[3], own=True), rng.uniform(-1, 1, (60, 3)) ** 3 * (700, 18, 3)
    assert same_bits(*(drive(some, places=places, rules=Rules(6), shortcuts=shortcuts) for shortcuts in (True, False)))


@pytest.mark.parametrize("agent", ["cnn-rnn", "sensor-rnn"])
def test_a_symmetric_driver_scores_the_same_in_the_mirror(rng, agent):
    driver = agent_for(DESIGNS[1], AgentName(agent))
    genomes = rng.normal(0, 0.3, (12, driver.size)).astype(np.float32)
    outcomes = BuiltInSimulator([TRACK, TRACK.mirrored()], Rules()).run(driver, genomes, Starts.on_each(2), Compute(2))
    assert outcomes["distance_m"].max() > 30 and same_bits(outcomes[:, 0], outcomes[:, 1])


@pytest.mark.parametrize(
    ("pedal", "rules", "ending", "steps"),
    [
        (-5, Rules(stall_seconds=2), "stalled", range(10, 11)),
        (5, Rules(stop_on_damage=True), "damage", range(23, 27)),
        (5, Rules(stray_m=7), "strayed", range(20, 24)),
        (5, Rules(), "time", range(125, 126)),
    ],
)
def test_why_trials_end(pedal, rules, ending, steps):
    outcome = drive(constant(0, pedal), rules=rules)[0, 0]
    assert ENDINGS[outcome["ending"]] == ending
    assert outcome["steps"] in steps


def test_distance_counts_on_over_laps_and_from_any_start():
    circle = race.Track.load("L360@40")
    outcomes = drive(constant(-0.195, 0.22), [circle], [(0, 0, 0), (123, 0, 0)], Rules(60))
    assert outcomes["distance_m"][0, 0] > 2 * circle.length
    assert outcomes["distance_m"][0, 1] == pytest.approx(outcomes["distance_m"][0, 0], abs=0.5)


def test_variations_change_the_car():
    starts = Starts.on_each(1, np.zeros((3, 3)))._replace(variations=[(1, 1, 0), (1, 0.8, 0), (0.2, 1, 0)])
    plain, weak, slippery = BuiltInSimulator([TRACK], Rules(3)).run_fused(constant(0, 5), starts, Compute(1))[
        "distance_m"
    ][0]
    assert plain == drive(constant(0, 5), rules=Rules(3))["distance_m"]
    assert max(weak, slippery) < 0.9 * plain


def test_jitter_is_seeded_and_bounded():
    starts = jittered_starts(500, 0)
    assert same_bits(starts[:5], jittered_starts(5, 0)) and not same_bits(starts, jittered_starts(500, 1))
    np.testing.assert_allclose(abs(starts).max(axis=0), (0, 0.5, 0.01), rtol=0.02)


def test_single_items_views_and_huge_weights(rng):
    some = drivers(rng, 4)
    fitness = race.evaluate(some.compressors, some.controllers)
    assert race.evaluate(some.compressors, some.controllers[2]) == fitness[2]
    assert same_bits(fitness, race.evaluate(np.tile(some.compressors, (4, 1)), np.asfortranarray(some.controllers)))
    assert race.evaluate(some.compressors, some.controllers[:0]).shape == (0,)
    for design in DESIGNS[:2]:
        huge = drivers(rng, 4, design)
        assert np.isfinite(race.evaluate(huge.compressors * 1e38, huge.controllers * 1e38, design=design)).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"controllers": np.zeros((2, 34))}, r"controllers must have shape \(33,\)"),
        ({"controllers": np.full((2, 33), np.nan)}, r"controllers\[0, 0\] is NaN"),
        ({"compressor": np.zeros((3, 993))}, "compressor has 3 items and controllers has 2"),
        ({"seconds": 1e9}, "seconds must be a number from 0.2 to 10,000"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        race.evaluate(**{"compressor": np.zeros(993), "controllers": np.zeros((2, 33))} | arguments)


def test_a_signal_stops_a_long_native_call(rng):
    some = drivers(rng, 2000)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    started = time.monotonic()
    try:
        with pytest.raises(KeyboardInterrupt):
            race.evaluate(some.compressors, some.controllers, seconds=10_000, threads=2)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert time.monotonic() - started < 5  # the whole call takes minutes


@pytest.mark.filterwarnings("ignore:.*fork")
def test_evaluate_fork_evaluate(rng):
    some = drivers(rng, 20)
    before = race.evaluate(some.compressors, some.controllers, threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert same_bits(
            before, pool.apply_async(race.evaluate, (some.compressors, some.controllers), {"threads": 2}).get(60)
        )
