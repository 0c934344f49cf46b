"""The settings of a run on a Gymnasium environment."""

import functools
import sys
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from pyulerl import _core
from pyulerl.acting.compression import QUICK_COMPRESSION, Compression
from pyulerl.acting.config import Acting, ActingConfig
from pyulerl.base import checks
from pyulerl.base.errors import InputError
from pyulerl.base.parts import Part
from pyulerl.base.settings import Generations, Idle, Settings, Values
from pyulerl.networks.adapters import Adapter, Spaces
from pyulerl.networks.mpcnn import Shape
from pyulerl.networks.recurrent import Architecture

MAX_STEPS, MAX_EPISODES = 10_000_000, 100_000
Episodes = Annotated[int, Meta(ge=1, le=1000)]


class EnvName(Part):
    """An id, or the name of a function that makes the environment."""

    NOUN = "environment"

    @classmethod
    def spelled(cls, name: str) -> str:
        return name

    @staticmethod
    def name_of(value: Any) -> str:
        inner = value.func if isinstance(value, functools.partial) else value
        return str(getattr(inner, "__name__", type(inner).__name__))

    @property
    def is_users(self) -> bool:
        return ":" in self and not self.startswith("pyulerl.envs:")

    def _imported(self) -> Any:
        raise InputError(f"a run keeps the id of its environment; only a function can be passed again, not {self!r}")

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker gets what the id means here, where a script may have registered it."""
        registry = getattr(sys.modules.get("gymnasium"), "registry", {})
        versions = [spec for key, spec in registry.items() if self in (key, key.rpartition("-v")[0])]
        if self.is_given or not versions:
            return super().__reduce__()
        return self.standing_for(max(versions, key=lambda spec: spec.version or 0)).__reduce__()


class Networks(Shape, frozen=True, kw_only=True):
    activation: Literal["tanh", "relu"] = "tanh"
    hidden: Annotated[int, Meta(ge=1, le=_core.MOST_UNITS)] = 3

    @property
    def compressor(self) -> Shape:
        return Shape(size=self.size, maps=self.maps, features=self.features, filters=self.filters, pools=self.pools)


class GymCompression(Compression, frozen=True, kw_only=True):
    frames: Annotated[int, Meta(ge=2, le=400)] = 40
    episodes: Episodes = 4


class Playing(Acting, frozen=True, kw_only=True):
    episodes: Episodes = 1
    judged_episodes: Episodes = 6

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("the population times its episodes", self.population * self.episodes, 1, MAX_EPISODES)


class WarmUp(Playing, frozen=True, kw_only=True):
    generations: Generations = 100


class EpisodeLimits(Settings, frozen=True, kw_only=True):
    """When an episode is cut short: after `steps`, or after `patience` steps without a positive reward."""

    steps: Annotated[int, Meta(ge=1, le=MAX_STEPS)] = 1000
    patience: Annotated[int, Meta(ge=0, le=MAX_STEPS)] = 0


class GymConfig(ActingConfig, frozen=True, kw_only=True):
    """
    Attributes:
        from_factory: `env` is only the name of the function that the run was given.
        registered_by_caller: the id had its meaning from the program that began the run.
    """

    generations: Generations = 30
    env: EnvName = EnvName("")
    from_factory: bool = False
    registered_by_caller: bool = False
    options: dict[str, Any] = msgspec.field(default_factory=dict)
    plane: Literal["grey", "saturation"] = "grey"
    networks: Networks = Networks()
    compressor: GymCompression = GymCompression()
    warm_up: Annotated[tuple[WarmUp, ...], Meta(max_length=20)] = ()
    controller: Playing = Playing()
    episode: EpisodeLimits = EpisodeLimits()
    spaces: Spaces = Spaces()

    @property
    def label(self) -> str:
        return str(self.env)

    @property
    def offered_to_agent(self) -> Values:
        networks = self.networks
        sizes = {"inputs": networks.features, "hidden": networks.hidden, "outputs": self.spaces.outputs}
        return msgspec.structs.asdict(networks) | {
            "architecture": Architecture(shape=networks.compressor, activation=networks.activation, **sizes),  # type: ignore[arg-type]
            "adapter": Adapter(self.spaces, self.plane, networks.size),
        }

    def idle(self) -> Idle:
        yield from super().idle()
        yield from self.idle_for_agent("networks", self.networks)
        if not self.has_compressor:
            yield "plane", f"the agent {self.agent} gets the observations as they are"
        elif self.spaces.axes and dict(zip(self.spaces.axes, self.spaces.frame, strict=False)).get("c", 1) == 1:
            yield "plane", "the pictures have no colour"
        if self.episode.patience >= self.episode.steps:
            yield "episode.patience", "episode.steps ends each episode first"


RECIPES: dict[str, Values] = {
    "best": {
        "compressor": QUICK_COMPRESSION,
        "controller": {"optimiser": "cma-es", "population": 16},
    },
    "paper": {},
}
BEST_ON_NUMBERS: Values = {
    "generations": 150,
    "networks": {"hidden": 8},
    "controller": {
        "optimiser": "paired-es",
        "population": 32,
        "initial_range": 0.3,
        "validate_every": 15,
        "judged_episodes": 32,
    },
}
