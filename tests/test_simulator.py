import numpy as np
import pytest

from pyulerl import InputError, _core, race
from pyulerl.tracks.track import Circuit
from tests import race_oracle, recordings
from tests.conftest import same_bits


@pytest.mark.parametrize("name", ["training", "test-1", "test-3", "L360@20", "S100 R180@20 S100 R180@20"])
def test_frames_match_the_oracle(rng, name):
    track = race.Track.load(name)
    places = rng.uniform(-1, 1, (16, 3)) * np.repeat([(track.length, 5, 0.3), (track.length, 18, 4)], 8, axis=0)
    tilts = rng.uniform(-0.01, 0.01, (16, 2))
    expected = [race_oracle.frame(track.layout, place, *tilt) for place, tilt in zip(places, tilts, strict=True)]
    assert (race.render(track, places, tilt=tilts) != expected).sum(axis=(1, 2)).max() <= 2
    assert (race.render(track, places[0]) != race_oracle.frame(track.layout, places[0])).sum() <= 2


def test_frames_are_the_same_bits_everywhere_and_in_a_mirror(rng, on_each_isa):
    track, places = race.Track.load("training"), rng.uniform(-1, 1, (600, 3)) * (2000, 19.5, 7)
    mirrored = race.render(track.mirrored(), places * (1, -1, -1))[:, :, ::-1]
    assert same_bits(
        mirrored, race.render(track, places, threads=3), *on_each_isa(lambda: race.render(track, places, threads=1))
    )


def test_the_scene_is_the_same_view_in_finer_pixels():
    frame, scene = race.render("training", (40, 1, 0.1)), race.scene("training", (40, 1, 0.1))
    assert (np.array([135, 2, 132, 153, 1])[scene[3::6, 3::6]] == frame).mean() > 0.98


@pytest.mark.parametrize("group", [recordings.FITTED, recordings.HELD_OUT], ids=["fitted", "held out"])
def test_the_car_follows_torcs_for_3_seconds(group):
    misses, extras = np.array([recordings.errors_after_3_s(name) for name in group]).T
    assert misses.max() < 0.05
    assert abs(extras.mean()) < 0.03


def test_simulate_gives_position_yaw_and_speed():
    rows = recordings.read("circle_100")
    x, y, yaw, speed = race.simulate(recordings.commands(rows), speed=rows["vx"][0]).T
    position, real_yaw, real_speed = recordings.recorded_path(rows)
    assert (x[0], y[0], yaw[0], len(x)) == (0, 0, 0, len(rows))
    assert abs(x + 1j * y - position)[:150].max() < 0.5
    np.testing.assert_allclose([yaw[-1], speed[-1]], [real_yaw[-1], real_speed[-1]], rtol=0.08)


def test_the_brake_stops_the_car_and_grass_takes_longer():
    road, grass = (race.simulate(np.tile((0, -1), (400, 1)), 20, surface) for surface in ("road", "grass"))
    assert abs(road[-1, 3]) < 0.01 and abs(grass[-1, 3]) < 0.01
    assert grass[-1, 0] > 3 * road[-1, 0]
    assert not race.simulate(np.tile((1, -1), (50, 1))).any()


@pytest.mark.parametrize(
    ("speed", "degrees", "damage"), [(8.6, 90, 366), (29, 90, 4182), (28.8, 60, 2155), (28.5, 45, 892), (27.8, 30, 204)]
)
def test_the_barrier_costs_what_it_costs_in_torcs(speed, degrees, damage):
    circuit, angle = Circuit([race.Track.load("test-1")]), np.radians(degrees)
    start = circuit.locate((100, 19.4 - 2.26 * np.sin(angle) - 0.97 * np.cos(angle), angle))
    moments = _core.replay(np.zeros((150, 2), np.float32), speed, segments=circuit.segments, start=start)
    assert moments["damage"][-1] == pytest.approx(damage, rel=0.06)
    assert moments["left_m"].max() < 18.6


@pytest.mark.parametrize("layout", ["training", "L360@20"])
def test_wild_driving_stays_finite_and_inside_the_barriers(rng, layout):
    circuit = Circuit([race.Track.load(layout)])
    commands = rng.uniform((-1, -0.2), (1, 1), (2000, 2)).repeat(25, axis=0).astype(np.float32)
    moments = _core.replay(commands, 60, segments=circuit.segments, start=circuit.locate((0, 0, 0)))
    assert moments["damage"][-1] > 0
    assert abs(moments["left_m"]).max() < 18.8
    assert abs(moments["speed"]).max() <= 61


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: race.render("training", [(0, 20, 0)]), "within the barriers"),
        (lambda: race.render("training", [(0, np.nan, 0)]), "finite"),
        (lambda: race.render("training", [(0, 0)]), "shape"),
        (lambda: race.simulate([(0, 1)], surface="ice"), "road, grass"),
        (lambda: race.simulate([(0, 1)], speed=np.inf), "speed must be a number from 0 to 150"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
