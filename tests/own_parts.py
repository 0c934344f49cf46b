"""Agents, optimisers, objectives and a task, as a user's module would hold them."""

import os
from pathlib import Path

import numpy as np

import pyulerl
from pyulerl.evolution import Stage

if "TOY_IMPORTED" in os.environ:
    Path(os.environ["TOY_IMPORTED"]).touch()


def trouble():
    return Path("trouble").read_text() if Path("trouble").exists() else ""


class Glance:
    """Steers by where the grass is, and remembers its last steering."""

    def __init__(self, observation_space, action_space):
        assert (observation_space.shape, action_space.shape) == ((64, 64, 1), (2,))
        self.step, self.mean = np.full(3, 0.3), np.array([3, 0, 0.3])

    def policy(self, genomes):
        memory = np.zeros(len(genomes))

        def act(frames, rows):
            grass = frames[:, 34:, :, 0] > 76
            aside = grass[..., :32].mean(axis=(1, 2)) - grass[..., 32:].mean(axis=(1, 2))
            memory[rows] = genomes[rows, 0] * aside + genomes[rows, 1] * memory[rows]
            actions = np.stack([memory[rows].clip(-1, 1), genomes[rows, 2]], axis=1)
            if mistake == "raise":
                raise KeyError("my own mistake")
            return {"shape": actions[:, :1], "nan": actions * np.nan}.get(mistake, actions)

        mistake = trouble()
        return act


class Threshold:
    """For any vector of observations and two choices."""

    def __init__(self, observation_space, action_space):
        self.step = np.ones(observation_space.shape)

    def policy(self, genomes):
        return lambda observations, rows: ((genomes[rows] * observations).sum(axis=1) > 0).astype(int)


class Climber:
    """Only asks and tells."""

    def __init__(self, mean, step, population, seed):
        self.centre, self.step, self.population, self.rng = mean, step, population, np.random.default_rng(seed)

    def ask(self):
        self.asked = self.centre + self.step * self.rng.standard_normal((self.population, len(self.step)))
        return {"ask": self.asked[:, 1:], "ask nan": self.asked * np.nan}.get(trouble(), self.asked)

    def tell(self, fitness):
        self.centre = self.asked[np.argmax(fitness)]


class ClimberWithState(Climber):
    def state(self):
        return {"centre": self.centre, "rng": self.rng.bit_generator.state}

    def restore(self, state):
        self.centre, self.rng.bit_generator.state = state["centre"], state["rng"]


def far(measures):
    return measures["distance_m"][1:] if trouble() == "fitness" else measures["distance_m"]


def peak(genomes):
    return -np.square(genomes - np.arange(genomes.shape[1])).sum(axis=1)


class Peak(pyulerl.Task):
    settings = {"genes": 3, "search": {"optimiser": "cma-es", "population": 8}}  # noqa: RUF012
    recipes = {"small": {}, "large": {"genes": 6}}  # noqa: RUF012

    def stages(self, config, champions, compute):
        yield Stage(config.search.begin(np.zeros(config.genes), 1, config.stream(0)), self.score, 3, "rough")
        start = champions["rough"].genomes[-1]
        yield Stage(config.search.begin(start, 0.5, config.stream(1)), self.score, config.generations, "fine")

    def score(self, genomes, generation):
        return 1 / 0 if trouble() == "task" else peak(genomes)

    def conclude(self, config, champions, compute):
        genome = champions["fine"].genomes[-1]
        return {"last_gene": genome[-1]}, {"genome": genome}
