"""How well the built-in camera agrees with the installed TORCS's: `python -m bench.camera_agreement`."""

import numpy as np

from pyulerl import race, torcs

BRIGHT_ABOVE = 76


def agreement(track, count, aside_m=4, seed=0):
    """The shares of pixels that agree on dark or bright: below the horizon, and in rows 32 to 39."""
    track = race.Track.load(track)
    places = np.random.default_rng(seed).uniform((0, -aside_m, -0.3), (track.length, aside_m, 0.3), (count, 3))
    with torcs.Server(track) as server, torcs.Client(server.address) as client:
        real = np.array([client.reset(place)["frame"] for place in places])
    agree = (real > BRIGHT_ABOVE) == (race.render(track, places) > BRIGHT_ABOVE)
    return agree[:, 32:].mean(), agree[:, 32:40].mean()


if __name__ == "__main__":
    for aside in 4, 8:
        shares = np.mean([agreement(name, 100, aside) for name in ("training", "test-1", "test-2", "test-3")], axis=0)
        print("up to {} m from the axis: {:.1%} below the horizon, {:.1%} of rows 32 to 39".format(aside, *shares))
