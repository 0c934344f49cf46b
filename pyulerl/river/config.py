"""The river's settings and recipes."""

from typing import Annotated, Literal

from msgspec import Meta

from pyulerl import _core
from pyulerl.base.errors import InputError
from pyulerl.base.parts import OptimiserName
from pyulerl.base.settings import Config, Generations, Idle, Population, Probability, Scale, Settings, Values, Weights
from pyulerl.evolution import Search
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


class RiverSearch(Search, frozen=True, kw_only=True):
    """The paper's GA. The first two scales are the network's."""

    optimiser: OptimiserName = OptimiserName("ga")
    elites: Count = 10
    mutation_rate: Probability = 0.25
    mutation_scale: Scale = 1.0
    initial_scale: Scale = 1.0
    filter_initial_scale: Scale = 1.0
    filter_mutation_scale: Scale = 0.25
    filter_encoding: Literal["plain", "normalised", "symmetric"] = "plain"


class TableSearch(Search, frozen=True, kw_only=True):
    optimiser: OptimiserName = OptimiserName("ga")
    population: Population = 24
    elites: Count = 3
    parents: Count = 4
    mutate: Literal["one", "each"] = "each"
    mutation_rate: Probability = 0.15
    mutation_scale: Scale = 1.0


class FilterSearch(Search, frozen=True, kw_only=True):
    optimiser: OptimiserName = OptimiserName("cma-es")
    population: Population = 16
    mutation_scale: Scale = 0.02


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
    table_search: TableSearch = TableSearch()
    filter_search: FilterSearch = FilterSearch()


class RiverConfig(Config, frozen=True, kw_only=True):
    """`network` is the fixed network of `e-sm`; when it is empty, the reference table stands in."""

    generations: Generations = 10_000
    strategy: Literal["s-sm", "e-sm", "fn"] = "fn"
    network: Weights = ()
    rules: Rules = Rules()
    search: RiverSearch = RiverSearch()
    refine: Refine = Refine()

    def __post_init__(self) -> None:
        if self.network and self.strategy != "e-sm":
            raise InputError(f"only the strategy e-sm takes a network; {self.strategy} evolves its own")
        if len(self.network) not in (0, _core.NETWORK_WEIGHTS):
            raise InputError(f"a network has {_core.NETWORK_WEIGHTS} weights, not {len(self.network)}")

    @property
    def label(self) -> str:
        return f"{self.strategy}, {self.recipe}"

    @property
    def agent_name(self) -> str:
        return self.strategy

    def idle(self) -> Idle:
        refine = self.refine
        of_table = [f"refine.{key}" for key in refine.__struct_fields__ if key.startswith("table_")]
        of_hard_worlds = ["refine.searched_worlds", "refine.hard_cost"]
        of_filter = [
            f"refine.{key}" for key in refine.__struct_fields__ if "filter" in key or "tap" in key
        ] + of_hard_worlds
        causes = [
            (
                self.strategy == "e-sm",
                "e-sm evolves no network",
                ["search.initial_scale", "search.mutation_scale", *of_table],
            ),
            (
                self.strategy == "s-sm",
                "s-sm has no filter",
                [f"search.{key}" for key in self.search.__struct_fields__ if "filter" in key] + of_filter,
            ),
            (not refine.rounds, "refine.rounds is 0", [f"refine.{key}" for key in refine.__struct_fields__[1:]]),
            (
                not refine.table_generations,
                "refine.table_generations is 0",
                [path for path in of_table if "generations" not in path],
            ),
            (not refine.table_rounds, "refine.table_rounds is 0", [path for path in of_table if "rounds" not in path]),
            (
                not refine.filter_generations,
                "refine.filter_generations is 0",
                [path for path in of_filter if "generations" not in path],
            ),
            (refine.rounds == 1, "hard worlds come only in the second round", of_hard_worlds),
            (not refine.searched_worlds, "refine.searched_worlds is 0", of_hard_worlds[1:]),
        ]
        yield from ((path, reason) for holds, reason, paths in causes if holds for path in paths)
        for path, reason in self.search.idle("search"):
            yield path, reason
            if path == "search.mutation_scale":
                yield "search.filter_mutation_scale", reason
        yield from refine.table_search.idle("refine.table_search")
        yield from refine.filter_search.idle("refine.filter_search")


RECIPES: dict[str, Values] = {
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
