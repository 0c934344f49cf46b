"""The settings that name an optimiser, and the one place where optimisers are made."""

from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from pyulerl.base import checks
from pyulerl.base.parts import OptimiserName, asked_for, required_keywords
from pyulerl.base.settings import Idle, Population, Probability, Scale, Settings
from pyulerl.evolution.optimiser import Resumable, StreamSeed
from pyulerl.evolution.wrappers import resumable

_Count = Annotated[int, Meta(ge=0, le=100_000)]


class Search(Settings, frozen=True, kw_only=True):
    """An optimiser gets those of the settings after `population` that its `make` asks for."""

    optimiser: OptimiserName = OptimiserName("cosyne")
    population: Population = 100
    mutation_rate: Probability = 0.8
    mutation_scale: Scale = 0.3
    mutate: Literal["one", "each"] = "one"
    mirrored: bool = False
    learning_rate: Probability = 1.0
    elites: _Count = 0
    parents: _Count = 0
    patience: _Count = 0
    reverse_children: bool = False

    def begin(self, mean: ArrayLike, step: ArrayLike, stream: np.random.SeedSequence, **instead: Any) -> Resumable:
        """`mean` and `step` are (D,), or one of them a number. `instead` holds other values for settings."""
        make, (means, steps) = self.optimiser.load(), np.array(np.broadcast_arrays(mean, step), np.float64)
        offered = msgspec.structs.asdict(self) | {"scatter": True} | instead
        with self.optimiser.blame:
            made = make(means, steps, self.population, StreamSeed.of(stream), **asked_for(make, offered))
        return resumable(made, f"the optimiser {self.optimiser}", len(means))

    def check(self, step: ArrayLike) -> None:
        """Refuses now what would fail only when its stage begins. A user's optimiser is not made until then."""
        if self.optimiser.is_users:
            make = self.optimiser.load()
            with self.optimiser.blame:
                asked_for(make, dict.fromkeys(("scatter", *self.__struct_fields__)))
        else:
            self.begin(0.0, step, np.random.SeedSequence(0))

    @property
    def compared(self) -> int:
        """If not 0, the optimiser compares only within groups of so many, and each may have other trials."""
        with self.optimiser.blame:
            return checks.whole("compared", getattr(self.optimiser.load(), "compared", 0), 0, 10_000)

    def takes(self, setting: str) -> bool:
        make = self.optimiser.load()
        with self.optimiser.blame:
            return setting in required_keywords(make)

    def idle(self, table: str) -> Idle:
        for name in Search.__struct_fields__[2:]:
            if not self.takes(name):
                yield f"{table}.{name}", f"the optimiser {self.optimiser} does not use it"
            elif name in ("mutate", "mutation_scale") and self.mutation_rate == 0:
                yield f"{table}.{name}", "mutation_rate is 0"
