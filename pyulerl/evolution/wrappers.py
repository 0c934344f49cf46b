"""Optimisers around other optimisers."""

import json
import zlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl.base import checks
from pyulerl.base.checks import Arrays, Floats
from pyulerl.base.errors import Blame, InputError
from pyulerl.evolution.optimiser import Resumable


class Decoded(Resumable):
    """An optimiser whose genes stand for other genomes."""

    def __init__(self, inner: Resumable, decode: Callable[[Floats], Floats]) -> None:
        self._inner, self._decode, self.ranked = inner, decode, inner.ranked

    @property
    def mean(self) -> Floats | None:
        mean = self._inner.mean
        return None if mean is None else self._decode(mean[None])[0]

    def ask(self) -> Floats:
        self._asked = self._inner.ask()
        return self._decode(self._asked)

    def tell(self, fitness: ArrayLike) -> None:
        self._inner.tell(fitness)

    def state(self) -> Arrays:
        return self._inner.state()

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self._inner.restore(state)


class _Checked(Resumable):
    """A user's optimiser, whose mistakes are named. Its state may be any nest of arrays, numbers and text."""

    def __init__(self, inner: Any, name: str, genes: int | None) -> None:
        self._inner, self._blame, self._genes = inner, Blame(name), genes
        with self._blame:
            if not (hasattr(inner, "ask") and hasattr(inner, "tell")):
                raise InputError(f"it must give an object with ask and tell, not {inner!r:.80}")

    @property
    def mean(self) -> Floats | None:
        with self._blame:
            mean = getattr(self._inner, "mean", None)
            if mean is None or callable(mean):
                return None
            return checks.floats("mean", mean, (self._genes or 0,), batch=False).copy()

    def ask(self) -> Floats:
        with self._blame:
            genomes = checks.as_array("what ask() returns", self._inner.ask())
            if genomes.ndim != 2 or not genomes.size or genomes.shape[1] != (self._genes or genomes.shape[1]):
                raise InputError(f"ask() must return shape (N, {self._genes or 'D'}), not {genomes.shape}")
            self._genes = genomes.shape[1]
            return checks.floats("ask()", genomes, genomes.shape[1:]).copy()

    def tell(self, fitness: ArrayLike) -> None:
        with self._blame:
            self._inner.tell(np.array(fitness))

    def state(self) -> Arrays:
        arrays: Arrays = {}

        def aside(value: Any) -> Any:
            array = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else np.asarray(value)
            if array.dtype.hasobject:
                raise InputError(f"state() holds a {type(value).__name__}; only arrays, numbers and text are stored")
            arrays[key := f"array-{len(arrays)}"] = array
            return {"$bytes" if isinstance(value, bytes) else "$array": key}

        with self._blame:
            return {"nest": np.array(json.dumps(self._inner.state(), default=aside).encode())} | arrays

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        def put_back(found: dict[str, Any]) -> Any:
            if "$bytes" in found:
                return state[found["$bytes"]].tobytes()
            return state[found["$array"]].copy()[()] if "$array" in found else found

        nest = json.loads(state["nest"].item(), object_hook=put_back)
        with self._blame:
            self._inner.restore(nest)


class _Replayed(_Checked):
    """One that has no state to give. A fresh one reaches the same state by being told the same scores."""

    def __init__(self, inner: Any, name: str, genes: int | None) -> None:
        super().__init__(inner, name, genes)
        self._scores: list[NDArray[np.float64]] = []
        self._checksums: list[int] = []

    def ask(self) -> Floats:
        genomes = super().ask()
        self._checksum = zlib.crc32(genomes.data)
        return genomes

    def tell(self, fitness: ArrayLike) -> None:
        self._scores.append(np.array(fitness, np.float64))
        self._checksums.append(self._checksum)
        super().tell(fitness)

    def state(self) -> Arrays:
        ends = np.cumsum([len(scores) for scores in self._scores], dtype=int)
        return {"scores": np.concatenate([[], *self._scores]), "ends": ends, "checksums": np.array(self._checksums)}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        generations = zip(np.split(state["scores"], state["ends"])[:-1], state["checksums"].tolist(), strict=True)
        for number, (scores, checksum) in enumerate(generations, 1):
            self.ask()
            with self._blame:
                if self._checksum != checksum:
                    raise InputError(
                        f"in generation {number:,} it asks for other genomes than it did before, so the run cannot "
                        "resume exactly; draw all its randomness from the seed, or give it state() and restore()"
                    )
            self.tell(scores)


def resumable(optimiser: Any, name: str, genes: int | None = None) -> Resumable:
    """Any object with `ask` and `tell` as one that a run can save."""
    if isinstance(optimiser, Resumable):
        return optimiser
    has_state = all(callable(getattr(optimiser, method, None)) for method in ("state", "restore"))
    return (_Checked if has_state else _Replayed)(optimiser, name, genes)
