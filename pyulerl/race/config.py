"""The race's settings and recipes."""

from typing import Annotated, Literal

from msgspec import Meta

from pyulerl.acting.compression import QUICK_COMPRESSION, Compression
from pyulerl.acting.config import LAST, Acting, ActingConfig, Count
from pyulerl.base import checks
from pyulerl.base.settings import Generations, Idle, Probability, Settings, Values
from pyulerl.race.driver import Design
from pyulerl.simulators.trials import MAX_SECONDS, PAPER_SECONDS, Rules

MAX_TRIALS_A_GENERATION = 1_000_000
_OF_RANDOM_STARTS = ("random_tracks", "run_up_m", "enough_kmh", "failure_m")


class RaceCompression(Compression, frozen=True, kw_only=True):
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


class Driving(Acting, frozen=True, kw_only=True):
    """A stage that is scored by driving. docs/settings.md explains each setting."""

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
        super().__post_init__()
        starts = self.random_starts + self.jittered_starts
        checks.whole("the population times its starts", self.population * starts, 0, MAX_TRIALS_A_GENERATION)

    def idle(self, table: str) -> Idle:
        yield from super().idle(table)
        if not self.noisy:
            yield f"{table}.validate_every", "no start or car is random"
        if not self.random_starts:
            yield from ((f"{table}.{key}", "random_starts is 0") for key in ("random_share", *_OF_RANDOM_STARTS))
        elif not self.random_share:
            yield from ((f"{table}.{key}", "random_share is 0") for key in _OF_RANDOM_STARTS)

    @property
    def noisy(self) -> bool:
        return bool(self.jittered_starts or self.random_starts or self.car_spread or self.pitch_spread)


class WarmUp(Driving, frozen=True, kw_only=True):
    """A stage before the last. It always runs in the built-in simulator."""

    generations: Generations = 100


class RaceConfig(ActingConfig, frozen=True, kw_only=True):
    generations: Generations = 300
    track: Annotated[tuple[str, ...], Meta(min_length=1, max_length=100)] = ("training",)
    sim: Literal["builtin", "torcs"] = "builtin"
    driver: Design = Design()
    compressor: RaceCompression = RaceCompression()
    warm_up: Annotated[tuple[WarmUp, ...], Meta(max_length=20)] = ()
    controller: Driving = Driving()
    trial: Trial = Trial()

    @property
    def label(self) -> str:
        words = [self.recipe] if self.agent == "cnn-rnn" else [f"{self.agent.rpartition(':')[2]},", self.recipe]
        return " ".join([*words, "in TORCS"] if self.sim == "torcs" else words)

    def idle(self) -> Idle:
        yield from super().idle()
        yield from self.idle_for_agent("driver", self.driver)
        if not self.driver.senses_speed:
            yield "driver.knows_engine", "driver.senses_speed is false"
        if self.sim == "torcs" and not self.controller.random_starts:
            yield from ((f"{LAST}.{key}", "TORCS's car does not vary") for key in ("car_spread", "pitch_spread"))
        if getattr(self.agent.load(), "sees", "camera") == "sensors":
            yield from ((f"{table}.pitch_spread", "the agent has no camera") for table in self._stage_names("warm_up."))
        if self.trial.stall_seconds >= self.trial.seconds:
            yield "trial.stall_seconds", "trial.seconds ends each trial first"


_BEST_STAGE: Values = {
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
    "validate_every": 15,
}
_BEST_GENERATIONS = 1500

RECIPES: dict[str, Values] = {
    "best": {
        "generations": _BEST_GENERATIONS,
        "driver": {"symmetric": True, "senses_speed": True, "knows_engine": True},
        "compressor": QUICK_COMPRESSION,
        "controller": _BEST_STAGE,
    },
    "paper": {},
}
# In TORCS, `best` tunes a driver that has first learnt in the built-in simulator.
BEST_WARM_UP: Values = _BEST_STAGE | {"generations": _BEST_GENERATIONS}
BEST_IN_TORCS: Values = {
    "generations": 200,
    "controller": {
        "population": 16,
        "mirrored": True,
        "learning_rate": 0.6,
        "initial_range": 0.08,
        "compressor_step": 0.1,
        "validate_every": 5,
    },
}
