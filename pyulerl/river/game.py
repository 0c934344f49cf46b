"""Animats in worlds: landscapes, episodes, fitness and the robustness test."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl import _core
from pyulerl.base import checks, cuda
from pyulerl.base.checks import Floats
from pyulerl.base.errors import InputError
from pyulerl.base.hardware import Compute
from pyulerl.base.settings import changed
from pyulerl.cuda import river as on_gpu
from pyulerl.river.config import RECIPES, STRATEGIES, Rules
from pyulerl.river.world import MAX_WORLD_SEED, PAPER_SIZE, SMALLEST_SIZE, Fate, Kind, World, check_terrain

TEST_WORLDS = 10_000
MAX_WORLDS = 10_000_000
_TEST_STREAM = 12345

# [carrying][kind underfoot] = action, then the desirability of resource, stone, water and trap
REFERENCE_TABLE = np.zeros((2, len(Kind), len(Kind)), np.int8)
REFERENCE_TABLE[0, Kind.GRASS] = 1, 1, 1, -1, -1
REFERENCE_TABLE[0, Kind.STONE] = 1, 0, 1, -1, 0
REFERENCE_TABLE[1, Kind.GRASS] = 0, 1, -1, 0, -1
REFERENCE_TABLE[1, [Kind.STONE, Kind.WATER]] = -1, 1, -1, 0, -1
REFERENCE_TABLE.flags.writeable = False


@cuda.follows_arrays
def landscape(
    iota: ArrayLike, filters: ArrayLike | None = None, *, threads: int | None = None, device: str = "cpu"
) -> Floats:
    """The activity after 50 updates: (N, 20, 20) iota, indexed [x, y] -> (N, 20, 20) float32.

    `filters` is (N, 9), or (9,) for all; None is the shunting model. Grids may have any side from 10 to 48.
    """
    compute = Compute.of(threads, device)
    grids = checks.as_array("iota", iota, compute.device)
    side = (
        grids.shape[-1]
        if grids.ndim > 1 and SMALLEST_SIZE <= grids.shape[-1] == grids.shape[-2] <= _core.LARGEST_WORLD
        else PAPER_SIZE
    )
    grids = checks.floats("iota", grids, (side, side), device=compute.device)
    weights = None
    if filters is not None:
        grids, weights = checks.paired(
            "iota",
            grids,
            2,
            "filters",
            checks.floats("filters", filters, (_core.FILTER_WEIGHTS,), device=compute.device),
            1,
        )
        weights = weights.reshape(-1, _core.FILTER_WEIGHTS)
    stack = grids.reshape(-1, side, side)
    activities: Floats = (
        on_gpu.landscapes(stack, weights) if compute.on_gpu else _core.landscapes(stack, weights, compute.threads)
    )
    return activities.reshape(grids.shape)


def robustness_seeds(count: int = TEST_WORLDS) -> NDArray[np.uint64]:
    """The seeds of the test worlds, which training never sees."""
    return _core.draw_seeds(_TEST_STREAM, checks.whole("worlds", count, 1, MAX_WORLDS))


class Situation(NamedTuple):
    """A world, the row of the decision table that applies in it, and the landscape that follows from that."""

    world: World
    row: NDArray[np.int8]
    landscape: Floats


@dataclass(frozen=True)
class Episode:
    """`choices` has the move and the action of each step. `age` counts those steps, also in a failure."""

    fate: Fate
    choices: NDArray[np.int32]
    start: World
    table: NDArray[np.int8]
    filter: Floats | None
    iota: float

    @property
    def solved(self) -> bool:
        return self.fate == Fate.SOLVED

    @property
    def age(self) -> int:
        return self.start.age + len(self.choices)

    def worlds(self) -> Iterator[World]:
        """The world at the start and after each step."""
        world = self.start.copy()
        yield world.copy()
        for move, action in self.choices.tolist():
            world.step(move, action)
            yield world.copy()

    def situation(self, world: World) -> Situation:
        """What this animat makes of a world."""
        grid = world.grid
        row = self.table[int(world.carrying), grid[world.position]]
        return Situation(world, row, landscape(self.iota * np.append(0, row[1:])[grid], self.filter, threads=1))


class Game:
    """A strategy under a set of rules. `network` is the fixed one of `e-sm`, by default the reference table."""

    def __init__(
        self,
        strategy: str = "fn",
        rules: Rules | None = None,
        network: ArrayLike | None = None,
        *,
        shortcuts: bool = True,
    ) -> None:
        self.strategy = checks.choice("strategy", strategy, STRATEGIES)
        self.rules = rules = rules or Rules()
        self.has_network, self.has_filter = self.strategy != "e-sm", self.strategy != "s-sm"
        self.genome_size = self.has_network * _core.NETWORK_WEIGHTS + self.has_filter * _core.FILTER_WEIGHTS
        self.top_score = _core.ATTEMPTS * (rules.width + 1)
        self._arguments, table = (strategy, rules, network), REFERENCE_TABLE
        if network is not None:
            if self.has_network:
                raise InputError(f"only the strategy e-sm takes a network; {self.strategy} has it in its genome")
            table = Game("s-sm").table(checks.floats("network", network, (_core.NETWORK_WEIGHTS,), batch=False))
        terrain = rules.size, rules.stones, rules.traps
        self._native = _core.Game(
            self.has_network, self.has_filter, table, rules.step_limit, rules.iota, *terrain, shortcuts
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Game, self._arguments

    @classmethod
    def of(cls, strategy: str, recipe: str, network: ArrayLike | None, rules: dict[str, Any]) -> "Game":
        """Under a recipe's rules, with the changes in `rules`."""
        table = RECIPES[checks.choice("recipe", recipe, RECIPES)].get("rules", {})
        return cls(strategy, changed(Rules(**table), rules), network)

    def genomes(self, genomes: ArrayLike, *, batch: bool = True, device: str = "cpu") -> Floats:
        """Weights that are not finite are let through: such an animat fails at once."""
        return checks.floats(
            f"{self.strategy} genomes", genomes, (self.genome_size,), batch=batch, finite=False, device=device
        )

    def table(self, genome: ArrayLike) -> NDArray[np.int8]:
        """The decision network's answers, (2, 5, 5), laid out like `REFERENCE_TABLE`."""
        return self._native.table(self.genomes(genome, batch=False))

    def world(self, seed: int, width: int | None = None) -> World:
        rules = self.rules
        return World.generate(
            rules.width if width is None else width, seed, size=rules.size, stones=rules.stones, traps=rules.traps
        )

    def play(self, world: World, genome: ArrayLike) -> Episode:
        if not isinstance(world, World):
            raise InputError(f"world must be a river.World, not {type(world).__name__}")
        weights = self.genomes(genome, batch=False)
        fate, choices = self._native.play(weights, world._capsule())
        taps = weights[-_core.FILTER_WEIGHTS :].copy() if self.has_filter else None
        return Episode(Fate(fate), choices, world.copy(), self.table(weights), taps, self.rules.iota)

    def score(
        self, genomes: Floats, seed: int, first_stream: int, compute: Compute, elites: int = 0
    ) -> NDArray[np.int32]:
        """With `elites`, genomes below the best that many get -1, which saves playing most of their attempts."""
        if compute.on_gpu:
            stack, rules = genomes.reshape(-1, self.genome_size), self.rules
            with cuda.on_card(stack):
                points = on_gpu.play(self._native, rules.size, stack, rules.width, seed=seed, first_stream=first_stream)
            scores: NDArray[np.int32] = points.sum(axis=1, dtype=np.int32)
        else:
            scores = self._native.score(genomes, self.rules.width, seed, first_stream, elites, compute.threads)
        if elites:
            scores[scores < np.sort(scores)[-elites]] = -1
        return scores

    def ages(
        self, genomes: Floats, seeds: NDArray[np.uint64], compute: Compute, width: int | None = None
    ) -> NDArray[np.int32]:
        """(genomes, worlds): the age at which each generated world is solved, or 0."""
        rules = self.rules
        width = rules.width if width is None else width
        check_terrain(rules.size, width, rules.stones, rules.traps)
        if compute.on_gpu:
            with cuda.on_card(stack := genomes.reshape(-1, self.genome_size)):
                ages: NDArray[np.int32] = on_gpu.play(self._native, rules.size, stack, width, seeds=seeds)
            return ages
        return self._native.ages(genomes, width, seeds, compute.threads)


def completion(ages: NDArray[np.int32]) -> dict[str, Any]:
    """The share of worlds that were solved, and their mean age."""
    solved = int(np.count_nonzero(ages))
    return {
        "worlds": ages.size,
        "completion": solved / ages.size,
        "mean_age": int(ages.sum()) / solved if solved else None,
    }


def play(
    world: World,
    genome: ArrayLike,
    strategy: str = "fn",
    *,
    recipe: str = "paper",
    network: ArrayLike | None = None,
    **rules: Any,
) -> Episode:
    """One episode in a copy of `world`, under the recipe's rules or changes to them such as `step_limit=200`."""
    return Game.of(strategy, recipe, network, rules).play(world, genome)


@cuda.follows_arrays
def evaluate(
    genomes: ArrayLike,
    strategy: str = "fn",
    seed: int = 0,
    *,
    first_stream: int = 0,
    recipe: str = "paper",
    network: ArrayLike | None = None,
    threads: int | None = None,
    device: str = "cpu",
    **rules: Any,
) -> NDArray[np.int32]:
    """The fitness, 0 to 40: (N, 44) for s-sm, (N, 9) for e-sm or (N, 53) for fn -> (N,) int32.

    Genome i plays worlds drawn from `seed` and its stream number, `first_stream` + i. One with a weight that is not
    finite scores 0.
    """
    game = Game.of(strategy, recipe, network, rules)
    compute = Compute.of(threads, device)
    weights = game.genomes(genomes, device=compute.device)
    seed, first_stream = (
        checks.whole("seed", seed, 0, MAX_WORLD_SEED),
        checks.whole("first_stream", first_stream, 0, checks.MAX_SEED),
    )
    scores = game.score(weights, seed, first_stream, compute)
    return scores[0] if weights.ndim == 1 else scores


@cuda.follows_arrays
def robustness(
    genome: ArrayLike,
    strategy: str = "fn",
    worlds: int = TEST_WORLDS,
    *,
    recipe: str = "paper",
    network: ArrayLike | None = None,
    threads: int | None = None,
    device: str = "cpu",
    **rules: Any,
) -> dict[str, Any]:
    """The robustness test: `worlds`, `completion` (0 to 1) and `mean_age` (of the solved, or None)."""
    game = Game.of(strategy, recipe, network, rules)
    compute = Compute.of(threads, device)
    weights = game.genomes(genome, batch=False, device=compute.device)
    return completion(game.ages(weights, robustness_seeds(worlds), compute))
