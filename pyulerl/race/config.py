"""The race's settings and recipes."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from pyulerl import _core, checks
from pyulerl.compression import QUICK_COMPRESSION, Compression
from pyulerl.config import Config, Generations, Probability, Scale, Settings, Table, Weights
from pyulerl.errors import InputError
from pyulerl.evolution.search import Search
from pyulerl.race.driver import BEST_DESIGN, Design
from pyulerl.race.trials import MAX_SECONDS, PAPER_SECONDS, Rules

MAX_TRIALS_A_GENERATION = 1_000_000
Count = Annotated[int, Meta(ge=0, le=1000)]


class Compressor(Compression, frozen=True, kw_only=True):
    frames: Annotated[int, Meta(ge=1, le=200)] = 20
    frame_offset_m: Annotated[float, Meta(ge=0, le=18)] = 4.0
    frame_turn_rad: Annotated[float, Meta(ge=0, le=3.15)] = 0.3


class Trial(Settings, frozen=True, kw_only=True):
    """The trials of training. Champions are always scored on the paper's full trial."""

    seconds: Annotated[float, Meta(ge=0.2, le=MAX_SECONDS)] = PAPER_SECONDS
    stop_on_damage: bool = True
    stall_seconds: Annotated[float, Meta(ge=0, le=MAX_SECONDS)] = 2.0
    stray_m: Annotated[float, Meta(gt=0, le=19.5)] = 11.0

    def rules(self) -> Rules:
        return Rules(self.seconds, self.stop_on_damage, self.stall_seconds, self.stray_m)


class Driving(Search, frozen=True, kw_only=True):
    """A stage that is scored by driving. docs/settings.md explains each setting."""

    joint: bool = False
    compressor_step: Scale = 0.1
    interleave_every: Count = 0
    jittered_starts: Count = 0
    random_starts: Count = 0
    random_tracks: Count = 0
    run_up_m: Annotated[float, Meta(ge=0, le=100_000)] = 0.0
    random_share: Probability = 0.5
    enough_kmh: Annotated[float, Meta(ge=0, le=1000)] = 100.0
    failure_m: Annotated[float, Meta(ge=0, le=100_000)] = 300.0
    car_spread: Annotated[float, Meta(ge=0, le=0.5)] = 0.0
    pitch_spread: Annotated[float, Meta(ge=0, le=0.02)] = 0.0

    def __post_init__(self) -> None:
        if self.joint and self.interleave_every:
            raise InputError("joint and interleave_every both evolve the compressor; give them a stage each")
        starts = self.random_starts + self.jittered_starts
        checks.whole("the population times its starts", self.population * starts, 0, MAX_TRIALS_A_GENERATION)

    @property
    def moves_compressor(self) -> bool:
        return self.joint or self.interleave_every > 0

    @property
    def noisy(self) -> bool:
        return bool(self.jittered_starts or self.random_starts or self.car_spread or self.pitch_spread)


class WarmUp(Driving, frozen=True, kw_only=True):
    """A stage before the last. It always runs in the built-in simulator."""

    generations: Generations = 100


class RaceConfig(Config, frozen=True, kw_only=True):
    """`start_from` is a controller and then a compressor; it takes the place of the compressor's stage."""

    task: Literal["race"] = "race"
    generations: Generations = 300
    track: Annotated[tuple[str, ...], Meta(min_length=1, max_length=100)] = ("training",)
    sim: Literal["builtin", "torcs"] = "builtin"
    start_from: Weights = ()
    driver: Design = Design()
    compressor: Compressor = Compressor()
    warm_up: Annotated[tuple[WarmUp, ...], Meta(max_length=20)] = ()
    controller: Driving = Driving()
    trial: Trial = Trial()

    def __post_init__(self) -> None:
        size = self.driver.controller_size + _core.COMPRESSOR_WEIGHTS
        if len(self.start_from) not in (0, size):
            raise InputError(f"start_from has {len(self.start_from)} weights, and a driver of this design has {size}")

    @property
    def label(self) -> str:
        return self.recipe + " in TORCS" * (self.sim == "torcs")

    @property
    def driving_stages(self) -> dict[str, Driving]:
        return {f"warm-up-{number}": stage for number, stage in enumerate(self.warm_up, 1)} | {
            "controller": self.controller
        }


_BEST_STAGE: Table = {
    "optimiser": "diagonal-cma-es",
    "population": 32,
    "learning_rate": 0.4,
    "joint": True,
    "initial_range": 0.2,
    "compressor_step": 0.25,
    "jittered_starts": 1,
    "random_starts": 1,
    "random_tracks": 150,
    "random_share": 0.2,
    "run_up_m": 500,
    "car_spread": 0.08,
    "pitch_spread": 0.001,
}
_BEST_GENERATIONS = 1500

RECIPES: dict[str, Table] = {
    "best": {
        "generations": _BEST_GENERATIONS,
        "driver": msgspec.to_builtins(BEST_DESIGN),
        "compressor": QUICK_COMPRESSION,
        "controller": _BEST_STAGE,
    },
    "paper": {},
}
# In TORCS, `best` tunes a driver that has first learnt in the built-in simulator.
BEST_WARM_UP: Table = _BEST_STAGE | {"generations": _BEST_GENERATIONS}
BEST_IN_TORCS: Table = {
    "generations": 200,
    "controller": {
        "population": 16,
        "mirrored": True,
        "learning_rate": 0.6,
        "initial_range": 0.08,
        "compressor_step": 0.1,
    },
}
