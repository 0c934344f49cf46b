"""What an optimiser is, and the book-keeping that ours share."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl import checks
from pyulerl.checks import Floats
from pyulerl.errors import InputError

Arrays = dict[str, NDArray[Any]]
Seed = int | np.random.SeedSequence | None

MAX_POPULATION = 100_000
MAX_GENES = 200_000_000


class Optimiser(Protocol):
    def ask(self) -> Any:
        """(N, D) genomes to score."""

    def tell(self, fitness: Any, /) -> object:
        """(N,) scores of the last batch, higher being better."""


@runtime_checkable
class Resumable(Protocol):
    def state(self) -> Arrays: ...

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None: ...


def checked_fitness(fitness: ArrayLike, count: int) -> tuple[NDArray[np.float64], int]:
    """Scores with NaN turned into -inf, so that it ranks last; and how many those were."""
    scores = checks.floats("fitness", fitness, (count,), batch=False, finite=False, dtype=np.float64)
    invalid = int(np.count_nonzero(np.isnan(scores)))
    if invalid == count:
        raise InputError("every fitness in this generation is NaN")
    return (np.fmax(scores, -np.inf) if invalid else scores), invalid


def per_gene(name: str, value: ArrayLike, dimensions: int) -> Floats:
    """One number for all genes, or one for each, as (D,)."""
    shape = (dimensions,) if np.ndim(value) else ()
    return np.broadcast_to(checks.floats(name, value, shape, batch=False), dimensions)


class PopulationOptimiser(ABC):
    """Holds the next batch in `_genomes`, and its own random stream."""

    _STATE: ClassVar[tuple[str, ...]] = ("_genomes",)
    _genomes: Floats

    def __init__(self, dimensions: int, population: int, seed: Seed) -> None:
        self.population = checks.whole("population", population, 4, MAX_POPULATION)
        self.dimensions = checks.whole("dimensions", dimensions, 1, MAX_GENES // self.population)
        if seed is not None and not isinstance(seed, np.random.SeedSequence):
            seed = checks.whole("seed", seed, 0, checks.MAX_SEED)
        self._rng = np.random.default_rng(seed)
        self._asked = False

    def ask(self) -> Floats:
        """(N, D) genomes to score. Until `tell`, it gives the same ones again."""
        self._asked = True
        return self._genomes.copy()

    def tell(self, fitness: ArrayLike) -> None:
        """(N,) scores in the order asked. Higher is better, and NaN ranks last."""
        if not self._asked:
            raise RuntimeError("tell() needs an ask() before it")
        self._genomes = self._next_batch(checked_fitness(fitness, len(self._genomes))[0])
        self._asked = False

    def state(self) -> Arrays:
        """All that changes, as plain arrays."""
        arrays = {name.lstrip("_"): np.array(getattr(self, name)) for name in self._STATE}
        return arrays | {"rng": np.array(json.dumps(self._rng.bit_generator.state))}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        """Continues from the `state` of an optimiser with the same settings."""
        for name in self._STATE:
            current, key = np.asarray(getattr(self, name)), name.lstrip("_")
            setattr(
                self, name, checks.floats(key, state[key], current.shape, batch=False, dtype=current.dtype.type).copy()
            )
        self._rng.bit_generator.state = json.loads(str(state["rng"]))
        self._asked = False

    @abstractmethod
    def _next_batch(self, fitness: NDArray[np.float64]) -> Floats: ...
