import multiprocessing
import signal
import time

import numpy as np
import pytest

from pyulerl import InputError, race
from pyulerl.base.hardware import Compute
from pyulerl.race.driver import Drivers
from pyulerl.simulators.trials import ENDINGS, Course, Rules, jittered_starts
from tests import race_oracle
from tests.conftest import same_bits

TRACK = race.Track.load("training")
DESIGNS = [
    race.Design(),
    race.Design(activation="relu", symmetric=True, senses_speed=True, knows_engine=True, cleans=True),
    race.Design(senses_speed=True, raw_features=True),
]


def drivers(rng, count, design=DESIGNS[0], own=False):
    controllers = rng.uniform(-0.5, 0.5, (count, design.controller_size))
    controllers[:, 32] = 1.5  # on the throttle
    return Drivers.checked(rng.normal(0, 0.3, (count, 993) if own else 993), controllers, design)


def constant(steer, pedal):
    return Drivers.checked(np.zeros(993), np.append(np.zeros(30), [steer, steer, pedal]), None)


@pytest.mark.parametrize("design", DESIGNS)
def test_a_whole_trial_matches_the_oracle_and_the_policy(rng, design):
    one = drivers(rng, 1, design)
    outcomes, moments = Course([TRACK], rules=Rules(8)).run(one, Compute(1), record=True)
    path = moments[0, 0]
    places = np.c_[path["distance_m"], path["left_m"], np.arctan2(path["heading_sin"], path["heading_cos"])]
    frames = race.render(TRACK, places, tilt=np.c_[path["pitch"], path["roll"]])[:-1]
    outputs = race_oracle.outputs(one.compressors, one.controllers[0], frames, design)
    commands = np.c_[path["steer"], path["pedal"]][1:]
    np.testing.assert_allclose(commands, np.c_[outputs[:, :2].mean(axis=1), outputs[:, 2]], atol=1e-4)

    policy = race.Policy(one.compressors, one.controllers[0], design)
    assert same_bits(np.float32([policy(frame) for frame in frames]), commands)
    policy.reset()
    assert policy(frames[0]) == tuple(commands[0])

    expected = race_oracle.score(path["distance_m"][-1], path["damage"][-1], 3.6 * path["speed"].max(), outputs)
    assert outcomes["fitness"][0, 0] == pytest.approx(expected, abs=1e-3)
    assert outcomes["off_road"][0, 0] == pytest.approx(np.mean(abs(path["left_m"][1:]) > 5))
    assert path["distance_m"].max() > 5


def test_fitness_is_the_worse_of_the_track_and_its_mirror(rng):
    some = drivers(rng, 9)
    sides = [Course([track]).run(some, Compute(1))[0][:, 0] for track in (TRACK, TRACK.mirrored())]
    assert all((side["steps"] == 125).all() for side in sides)
    assert {True, False} == set(sides[0]["fitness"] < sides[1]["fitness"])
    assert same_bits(
        race.evaluate(some.compressors, some.controllers), np.minimum(*(side["fitness"] for side in sides))
    )


@pytest.mark.parametrize("design", DESIGNS[:2])
@pytest.mark.parametrize("own", [False, True])
def test_same_bits_for_any_split_thread_count_instruction_set_and_shortcut(rng, on_each_isa, design, own):
    some, course = drivers(rng, 21, design, own), Course([TRACK], rules=Rules(5, True, 2, 7))
    singly = [
        course.run(Drivers(some.compressors[i] if own else some.compressors, some.controllers[i], design), Compute(1))[
            0
        ]
        for i in range(21)
    ]
    assert len(set(np.ravel(singly)["steps"])) > 1
    others = [course.run(some, Compute(threads), shortcuts=threads == 5)[0] for threads in (1, 2, 5)]
    assert same_bits(singly, *others, *on_each_isa(lambda: course.run(some, Compute(1))[0]))


def test_a_symmetric_driver_scores_the_same_in_the_mirror(rng):
    outcomes, _ = Course([TRACK, TRACK.mirrored()]).run(drivers(rng, 5, DESIGNS[1]), Compute(2))
    assert same_bits(outcomes[:, 0], outcomes[:, 1])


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
    outcome = Course([TRACK], rules=rules).run(constant(0, pedal), Compute(1))[0][0, 0]
    assert ENDINGS[outcome["ending"]] == ending
    assert outcome["steps"] in steps


def test_distance_counts_on_over_laps_and_from_any_start():
    circle = race.Track.load("L360@40")
    outcomes, _ = Course([circle], [(0, 0, 0), (123, 0, 0)], Rules(60)).run(constant(-0.195, 0.22), Compute(1))
    assert outcomes["distance_m"][0, 0] > 2 * circle.length
    assert outcomes["distance_m"][0, 1] == pytest.approx(outcomes["distance_m"][0, 0], abs=0.5)


def test_quirks_change_the_car():
    course = Course([TRACK], rules=Rules(3))
    course.start_at([(0, 0, 0)] * 3, np.float32([(1, 1, 0), (1, 0.8, 0), (0.2, 1, 0)]))
    plain, weak, slippery = course.run(constant(0, 5), Compute(1))[0]["distance_m"][0]
    assert plain == Course([TRACK], rules=Rules(3)).run(constant(0, 5), Compute(1))[0]["distance_m"]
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
