"""Times single calls, for `python -m bench.against --calls`. It uses only what the first release has.

It prints a JSON line for each: its name, a digest of its result, and its best seconds for one item.
"""

import hashlib
import json
import sys
import timeit

import gymnasium
import numpy as np

import pyulerl.envs
from pyulerl import MPCNN, Shape, race, river

RNG = np.random.default_rng(2718)
WIDER = Shape(size=84, maps=(8, 16, 16), features=8, filters=(5, 3, 3, 2), pools=(4, 2, 2, 2))


def normal(*shape):
    return RNG.normal(0, 0.3, shape).astype(np.float32)


def steps_of(driver, count):
    controllers, track = driver.champion + normal(count, len(driver.champion)) / 30, race.random_track(2718)
    return lambda: race.evaluate(driver.compressor, controllers, track, design=driver.design, threads=1), 250 * count


def policy_of(driver):
    policy, replay = driver.policy(), driver.replay()
    frames = [replay.perception(step).frame for step in range(125)]
    return lambda: policy.reset() or [policy(frame) for frame in frames], len(frames)


def noise(shape, count):
    net, frames = MPCNN(normal(shape.weights), shape=shape), RNG.integers(0, 256, (count, shape.size, shape.size), "u1")
    return lambda: net(frames, threads=1), count


def landscapes(count):
    iotas = RNG.choice(np.float32([0, 15, -15]), (count, 20, 20), p=[0.85, 0.05, 0.1])
    filters = RNG.uniform(0, 0.25, (count, 9)).astype(np.float32)
    return lambda: river.landscape(iotas, filters, threads=1), count


def river_steps():
    env, actions = gymnasium.make("pyulerl/River-v0"), list(RNG.integers((8, 3), size=(2000, 2)))

    def play():
        env.reset(seed=0)
        for action in actions:
            if (step := env.step(action))[2] or step[3]:
                env.reset()
        return step[0]

    return play, len(actions)


if __name__ == "__main__":
    driver = pyulerl.load(sys.argv[1])
    calls = {
        **{f"a control step among {count} genomes": steps_of(driver, count) for count in (150, 16, 4)},
        "`run.policy()`, one frame": policy_of(driver),
        "`MPCNN` on noise, 300 frames": noise(Shape(), 300),
        "`MPCNN`, 84×84 and wider, 300 frames": noise(WIDER, 300),
        "`MPCNN`, 84×84 and wider, one frame": noise(WIDER, 1),
        **{f"`river.landscape`, {count:,} filters": landscapes(count) for count in (16, 300, 10_000)},
        "a step of `pyulerl/River-v0`": river_steps(),
    }
    for name, (call, items) in calls.items():
        if sys.argv[2] in name:
            digest = hashlib.sha256(np.asarray(call()).tobytes()).hexdigest()
            rounds = max(round(0.5 / timeit.timeit(call, number=1)), 5)
            print(json.dumps([name, digest, min(timeit.repeat(call, number=1, repeat=rounds)) / items]))
