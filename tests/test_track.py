from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies

from pyulerl import InputError
from pyulerl.race import Track, random_track
from tests import race_oracle

OVAL = "S100 L180@30.5 S100 L180@30.5"


@pytest.mark.parametrize(
    ("name", "length"), [("training", 714.16), ("test-1", 4514.16), ("test-2", 557.08), (" Test-3", 979.82)]
)
def test_built_in_lengths(name, length):
    assert Track.load(name).length == pytest.approx(length, abs=0.005)


def test_mirroring_swaps_left_and_right():
    track = Track.load(OVAL)
    assert track.mirrored().layout == "S100 R180@30.5 S100 R180@30.5"
    assert track.mirrored().mirrored() == track != track.mirrored()


def test_places_in_the_world_match_the_oracle(rng):
    track, places = Track.load("test-3"), rng.uniform(-1, 1, (50, 3)) * (3000, 19, 3)
    x, y, yaw = track.to_world(places).T
    np.testing.assert_allclose(
        np.c_[x + 1j * y, np.exp(1j * yaw)], [race_oracle.pose(track.layout, p) for p in places], atol=1e-6
    )


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbfS100\r\nL180@30.5\r\n\r\nS100\r\nL180@30.5\r\n",
        "# mon tracé\n\ts100  l180@30.50 # a hairpin\n\nS 100\xa0L 180 @ 30.5".encode(),
        b"S1e2\rL180.@30.5\rS100.0\rL180@30.5",
    ],
)
def test_files_as_people_save_them(content):
    Path("mon tracé.txt").write_bytes(content)
    assert Track.load("mon tracé.txt") == Track.load(Path("mon tracé.txt")) == Track.load(OVAL)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("S100 L180 S90 L180", "does not close: it ends 10.00 m from its start and 0.00 degrees"),
        ("S100 L180 S100 L179", "1.00 degrees off"),
        ("S0.2", "makes no loop"),
        ("S50 L270 S50 R270", "crosses itself"),
        ("L360 L360", "crosses itself"),
        ("S200 L180@30 S60 L90@20 R180@20 L90@20 S60 L180@30", "too close"),
        ("S100 L180@19 S100 L180@19", "needs a radius from 20 m"),
        ("S100@30 L180", "straight, which has no radius"),
        ("S100,5 L180", "write decimals with a point"),
        ("S100\nX180", "line 2: 'X180' is not"),
        ("S100 L-180", "'L-180' is not"),
        ("S1e999 L180", "the limit is 100,000 m"),
        ("S60000 L180 S60000 L180", "the limit is 100,000 m"),
        ("S1 " * 10_001, "the limit is 10,000"),
        ("# nothing", "empty"),
        ("trainign", "not a file, a layout or one of training"),
        (".", "cannot read"),
        (None, "not NoneType"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_tracks_are_named(source, message):
    with pytest.raises(InputError, match=message):
        Track.load(source)


def test_a_wrong_encoding_is_named():
    Path("wide.txt").write_text(OVAL, encoding="utf-16")
    with pytest.raises(InputError, match=r"wide\.txt is not UTF-8"):
        Track.load("wide.txt")


def test_the_tightest_and_the_longest_tracks_are_allowed():
    assert Track.load("L360@20").length == pytest.approx(40 * np.pi)
    assert Track.load("S49900 L180@20 S49900 L180@20").length > 99_900


@given(strategies.text("SLRs0123456789.@e-, #\n", max_size=30))
def test_any_text_is_a_track_or_one_line(text):
    try:
        track = Track(text)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert Track(track.layout) == track


def test_random_tracks_repeat_by_seed_and_turn_both_ways():
    tracks = [random_track(seed) for seed in range(20)]
    assert random_track(3) == tracks[3]
    assert len(set(tracks)) == 20
    assert {round(track.curvatures @ track.lengths / np.pi) for track in tracks} == {-2, 2}
