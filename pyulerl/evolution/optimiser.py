"""What an optimiser is, and the book-keeping that ours share."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl.base import checks
from pyulerl.base.checks import Arrays, Floats
from pyulerl.base.errors import InputError

Seed = int | np.random.SeedSequence | None

MAX_POPULATION = 100_000
MAX_GENES = 200_000_000


class Optimiser(Protocol):
    def ask(self) -> Any:
        """(N, D) genomes to score."""

    def tell(self, fitness: Any, /) -> object:
        """(N,) scores of the last batch, higher being better."""


class Resumable(ABC):
    """An optimiser as a run uses it.

    Attributes:
        ranked: if not 0, only the scores of this many best make a difference to it.
    """

    ranked = 0

    @property
    def mean(self) -> Floats | None:
        """The middle of its search, where it has one."""
        return None

    @abstractmethod
    def ask(self) -> Floats: ...

    @abstractmethod
    def tell(self, fitness: ArrayLike) -> None: ...

    @abstractmethod
    def state(self) -> Arrays: ...

    @abstractmethod
    def restore(self, state: Mapping[str, NDArray[Any]]) -> None: ...


class StreamSeed(int):
    """A seed that any library takes: under 2³¹, and not 0. Our optimisers draw from the whole `stream` behind it."""

    stream: np.random.SeedSequence

    @classmethod
    def of(cls, stream: np.random.SeedSequence) -> Self:
        seed = cls(int(stream.generate_state(1)[0]) % (2**31 - 1) + 1)
        seed.stream = stream
        return seed


def checked_fitness(fitness: ArrayLike, count: int) -> tuple[NDArray[np.float64], int]:
    """Scores with NaN turned into -inf, so that it ranks last; and how many those were."""
    given = checks.as_array("fitness", fitness)
    scores = checks.floats(
        "fitness", given * 1 if given.dtype == bool else given, (count,), batch=False, finite=False, dtype=np.float64
    )
    invalid = int(np.count_nonzero(np.isnan(scores)))
    if invalid == count:
        raise InputError("every fitness in this generation is NaN")
    return (np.fmax(scores, -np.inf) if invalid else scores), invalid


def per_gene(name: str, value: ArrayLike, dimensions: int, dtype: type = np.float32) -> NDArray[Any]:
    """One number for all genes, or one for each, as (D,)."""
    shape = (dimensions,) if np.ndim(value) else ()
    return np.broadcast_to(checks.floats(name, value, shape, batch=False, dtype=dtype), dimensions)


class PopulationOptimiser(Resumable):
    """Holds the next batch in `_genomes`, and its own random stream."""

    _STATE: ClassVar[tuple[str, ...]] = ("_genomes",)
    _genomes: Floats

    def __init__(self, dimensions: int, population: int, seed: Seed) -> None:
        self.population = checks.whole("population", population, 4, MAX_POPULATION)
        self.dimensions = checks.whole("dimensions", dimensions, 1, MAX_GENES)
        checks.whole("the population times its genes", self.population * self.dimensions, 1, MAX_GENES)
        if isinstance(seed, StreamSeed):
            seed = seed.stream
        elif seed is not None and not isinstance(seed, np.random.SeedSequence):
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
