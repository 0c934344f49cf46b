"""The river's settings and recipes."""

from typing import Annotated, Literal

from msgspec import Meta

from pyulerl import _core
from pyulerl.config import Config, Generations, Population, Probability, Scale, Settings, Table, Weights
from pyulerl.errors import InputError
from pyulerl.river.world import PAPER_SIZE, PAPER_STONES, PAPER_TRAPS, check_terrain

Count = Annotated[int, Meta(ge=0, le=100_000)]
Worlds = Annotated[int, Meta(ge=1, le=100_000)]
Age = Annotated[float, Meta(ge=0, le=1e9)]

STRATEGIES = ("s-sm", "e-sm", "fn")


class Rules(Settings, frozen=True, kw_only=True):
    """The game. `width` is the widest river of an attempt, and that of the robustness test."""

    step_limit: Annotated[int, Meta(ge=1, le=100_000)] = 100
    iota: Annotated[float, Meta(gt=0, le=1000)] = 15.0
    width: int = 3
    size: int = PAPER_SIZE
    stones: int = PAPER_STONES
    traps: int = PAPER_TRAPS

    def __post_init__(self) -> None:
        check_terrain(self.size, self.width, self.stones, self.traps)


class Search(Settings, frozen=True, kw_only=True):
    """The simple GA's settings. The first two scales are the network's."""

    population: Population = 100
    elites: Annotated[int, Meta(ge=1)] = 10
    parents: Count = 0
    patience: Count = 0
    mutation_rate: Probability = 0.25
    mutate: Literal["one", "each"] = "one"
    initial_scale: Scale = 1.0
    mutation_scale: Scale = 1.0
    filter_initial_scale: Scale = 1.0
    filter_mutation_scale: Scale = 0.25
    filter_encoding: Literal["plain", "normalised", "symmetric"] = "plain"
    reverse_children: bool = False

    def __post_init__(self) -> None:
        if self.elites >= self.population:
            raise InputError(f"{self.elites} elites leave no room for children in a population of {self.population}")
        if self.parents > self.population:
            raise InputError(f"a population of {self.population} does not have {self.parents} parents")


class Refine(Settings, frozen=True, kw_only=True):
    """What follows a search that has succeeded: `rounds` of a stage for the network and then one for the filter."""

    rounds: Annotated[int, Meta(ge=0, le=100)] = 0
    table_rounds: Annotated[int, Meta(ge=0, le=100)] = 100
    table_encoding: Literal["weights", "answers"] = "weights"
    table_generations: Count = 40
    table_worlds: Worlds = 96
    filter_generations: Count = 60
    filter_worlds: Worlds = 96
    filter_step: Scale = 0.04
    lowest_tap: Annotated[float, Meta(ge=-1000, le=0)] = -1000.0
    searched_worlds: Annotated[int, Meta(ge=0, le=1_000_000)] = 0
    hard_cost: Age = 14.0
    failure_age: Age = 300.0
    judged_failure_age: Age = 3000.0


class RiverConfig(Config, frozen=True, kw_only=True):
    """`network` is the fixed network of `e-sm`; when it is empty, the reference table stands in."""

    task: Literal["river"] = "river"
    generations: Generations = 10_000
    strategy: Literal["s-sm", "e-sm", "fn"] = "fn"
    network: Weights = ()
    rules: Rules = Rules()
    search: Search = Search()
    refine: Refine = Refine()

    def __post_init__(self) -> None:
        if self.network and self.strategy != "e-sm":
            raise InputError(f"only the strategy e-sm takes a network; {self.strategy} evolves its own")
        if len(self.network) not in (0, _core.NETWORK_WEIGHTS):
            raise InputError(f"a network has {_core.NETWORK_WEIGHTS} weights, not {len(self.network)}")

    @property
    def label(self) -> str:
        return f"{self.strategy}, {self.recipe}"


RECIPES: dict[str, Table] = {
    "best": {
        "search": {"population": 40, "elites": 3, "parents": 6, "patience": 15, "mutate": "each", "mutation_rate": 0.3}
        | {"filter_encoding": "symmetric", "filter_mutation_scale": 1.0},
        "refine": {
            "rounds": 5,
            "table_rounds": 3,
            "table_encoding": "answers",
            "table_generations": 20,
            "filter_step": 0.11,
            "lowest_tap": -0.1,
            "searched_worlds": 50_000,
        },
    },
    "paper": {},
    "author": {"rules": {"step_limit": 200, "iota": 1.0}, "search": {"reverse_children": True}},
}
