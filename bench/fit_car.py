"""How far the built-in car is from TORCS's: `python -m bench.fit_car [--torcs] [--fit]`.

--torcs also records hard driving in the installed TORCS. --fit refits the constants of csrc/race/car_model.hpp.
"""

import sys

import numpy as np
from scipy.optimize import least_squares

from bench import torcs_laps
from pyulerl import _core
from tests import recordings

# TORCS's steady path curvature in 1/km, in the fourth second of a turn at a held speed.
SPEEDS = (10, 15, 20, 25, 30, 40)
CURVATURES = {
    0.05: (6.9, 6.8, 6.8, 6.7, 6.5, 5.9),
    0.1: (13.8, 13.6, 13.5, 13.2, 12.7, 10.9),
    0.2: (27.3, 26.9, 26.7, 25.6, 22.8, 15.7),
    0.3: (40.4, 39.9, 39.0, 34.6, 27.0, 17.0),
    0.5: (65.8, 64.1, 55.1, 39.5, 28.9, 17.7),
    0.7: (90.4, 83.9, 59.5, 40.2, 29.2, 17.7),
    1.0: (127.2, 98.8, 60.1, 38.9, 28.8, 20.6),
}


def steady_curvature(model, steer, speed):
    """Bisects for the pedal that holds the speed."""
    low, high = 0.0, 1.0
    for _ in range(14):
        pedal = (low + high) / 2
        moments = _core.replay(np.full((200, 2), (-steer, pedal), np.float32), speed, model=model)[150:]
        low, high = (pedal, high) if moments["speed"].mean() < speed else (low, pedal)
    steps = np.diff(moments["distance_m"] + 1j * moments["left_m"])
    return 1000 * np.angle(steps[1:] / steps[:-1]).sum() / abs(steps[1:]).sum()


def curvature_errors(model):
    return np.array(
        [
            steady_curvature(model, steer, speed) / curvature - 1
            for steer, row in CURVATURES.items()
            for speed, curvature in zip(SPEEDS, row, strict=True)
        ]
    )


def path_errors(name, model):
    rows = recordings.read(name)
    (real, real_yaw, real_speed) = recordings.recorded_path(rows)
    (ours, our_yaw, our_speed) = recordings.replayed_path(name, rows, model)
    early = slice(recordings.TICKS_IN_3_S + 1)
    miss = (ours - real)[early] / abs(np.diff(real[early])).sum()
    parts = [20 * miss.real, 20 * miss.imag, our_speed - real_speed, 5 * (np.diff(our_yaw - real_yaw) / 0.02)]
    return np.concatenate([part / np.sqrt(len(part)) for part in parts])


def fit(model, stretches):
    start = model.view(np.float32).astype(float)

    def scaled(logs):
        return (start * np.exp(logs)).astype(np.float32).view(model.dtype)

    def residuals(logs):
        paths = [path_errors(name, scaled(logs)) for name in recordings.FITTED]
        spins = [0.15 * path_errors("turn_coast_v25", scaled(logs))]
        laps = [error[::15] for stretch in stretches for error in torcs_laps.errors(stretch, scaled(logs))]
        return np.concatenate(
            [
                *paths,
                *spins,
                *(3 * error / np.sqrt(len(laps)) for error in laps),
                3 * curvature_errors(scaled(logs)),
                0.05 * logs,
            ]
        )

    # Steps are relative, so the unknowns are kept near 1; float32 needs large ones.
    result = least_squares(
        lambda x: residuals(x - 1), np.ones(len(start)), diff_step=3e-3, loss="soft_l1", f_scale=0.3, max_nfev=25
    )
    return scaled(result.x - 1)


def report(model):
    for group, names in ("fitted", recordings.FITTED), ("held out", recordings.HELD_OUT), ("spins", recordings.SPINS):
        errors = np.array([recordings.errors_after_3_s(name, model) for name in names])
        for name, (miss, extra) in zip(names, errors, strict=True):
            print(f"{group:9}{name:18}ends {miss:5.1%} away, drives {extra:+.1%}")
        print(f"{group:9}{'mean':18}ends {errors[:, 0].mean():5.1%} away, drives {errors[:, 1].mean():+.1%}\n")
    print(f"steady curvature: {np.sqrt(np.mean(curvature_errors(model) ** 2)):.1%} rms")


if __name__ == "__main__":
    car, live = _core.car_model(), "--torcs" in sys.argv
    if "--fit" in sys.argv:
        car = fit(car, torcs_laps.stretches(["training", "test-3"], 4, seconds=2, seed=0) if live else [])
        for field in car.dtype.names:
            print(field, "=", np.array2string(car[field][0], precision=6, separator=", "))
    report(car)
    if live:
        torcs_laps.report(torcs_laps.stretches(["training", "test-2"], 6, seconds=3, seed=1), car)
