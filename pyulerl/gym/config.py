"""The settings of a run on a Gymnasium environment."""

import math
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from pyulerl import checks
from pyulerl.compression import QUICK_COMPRESSION, Compression
from pyulerl.config import Config, Generations, Scale, Settings, Table, Weights
from pyulerl.errors import InputError
from pyulerl.evolution.search import Search
from pyulerl.mpcnn import MAX_UNITS, Shape

MAX_STEPS, MAX_EPISODES = 10_000_000, 100_000
Episodes = Annotated[int, Meta(ge=1, le=1000)]


class Spaces(Settings, frozen=True, kw_only=True):
    """What the environment shows and takes. It is read from the environment, so that a run opens without it.

    Attributes:
        frame, brightest: the shape of an observation, and its value for white.
        choices, first_choice: of a Discrete action; `choices` is 0 for a Box.
        action, low, high: the shape of a Box action, and its bounds as flat lists.
    """

    frame: tuple[int, ...] = ()
    brightest: float = 255.0
    choices: Annotated[int, Meta(ge=0, le=MAX_UNITS)] = 0
    first_choice: int = 0
    action: tuple[int, ...] = ()
    low: Annotated[Weights, Meta(max_length=MAX_UNITS)] = ()
    high: Weights = ()

    def __post_init__(self) -> None:
        if (self.low or self.high) and not len(self.low) == len(self.high) == math.prod(self.action):
            raise InputError(f"an action of shape {self.action} does not fit its bounds")

    @property
    def outputs(self) -> int:
        return self.choices or len(self.low)


class Networks(Shape, frozen=True, kw_only=True):
    activation: Literal["tanh", "relu"] = "tanh"
    hidden: Annotated[int, Meta(ge=1, le=MAX_UNITS)] = 3

    @property
    def compressor(self) -> Shape:
        return Shape(size=self.size, maps=self.maps, features=self.features, filters=self.filters, pools=self.pools)


class Compressor(Compression, frozen=True, kw_only=True):
    frames: Annotated[int, Meta(ge=2, le=400)] = 40
    episodes: Episodes = 4


class Controller(Search, frozen=True, kw_only=True):
    episodes: Episodes = 1
    judged_episodes: Episodes = 6
    interleave_every: Annotated[int, Meta(ge=0, le=1000)] = 0
    compressor_step: Scale = 0.1

    def __post_init__(self) -> None:
        checks.whole("the population times its episodes", self.population * self.episodes, 1, MAX_EPISODES)


class Episode(Settings, frozen=True, kw_only=True):
    """When an episode is cut short: after `steps`, or after `patience` steps without a positive reward."""

    steps: Annotated[int, Meta(ge=1, le=MAX_STEPS)] = 1000
    patience: Annotated[int, Meta(ge=0, le=MAX_STEPS)] = 0


class GymConfig(Config, frozen=True, kw_only=True):
    """With `from_factory`, `env` is only the name of the function that the run was given."""

    task: Literal["gym"] = "gym"
    generations: Generations = 30
    env: str = ""
    from_factory: bool = False
    options: dict[str, Any] = msgspec.field(default_factory=dict)
    plane: Literal["grey", "saturation"] = "grey"
    networks: Networks = Networks()
    compressor: Compressor = Compressor()
    controller: Controller = Controller()
    episode: Episode = Episode()
    spaces: Spaces = Spaces()

    @property
    def label(self) -> str:
        return self.env

    @property
    def controller_size(self) -> int:
        features, hidden = self.networks.features, self.networks.hidden
        return hidden * (features + hidden + 1) + self.spaces.outputs * (hidden + 1)


RECIPES: dict[str, Table] = {
    "best": {
        "compressor": QUICK_COMPRESSION,
        "controller": {"optimiser": "cma-es", "population": 16},
    },
    "paper": {},
}
