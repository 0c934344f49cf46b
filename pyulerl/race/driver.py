"""Drivers: how the built-in one is designed, and any of them as a function of one observation."""

import contextlib
from collections.abc import Callable
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from pyulerl import _core
from pyulerl.base import checks
from pyulerl.base.checks import Floats, Frames, Rows
from pyulerl.base.errors import InputError
from pyulerl.base.parts import AgentName
from pyulerl.base.settings import Settings
from pyulerl.networks.mpcnn import PAPER_SHAPE, Shape
from pyulerl.networks.recurrent import Architecture
from pyulerl.simulators import rollout
from pyulerl.simulators.rollout import ONLY_ROW, Agent
from pyulerl.simulators.trials import FRAME, SENSORS, checked_actions, spaces_for

_Units = Annotated[int, Meta(ge=1, le=_core.MOST_UNITS)]
_FLAGS = ("activation", "hidden", "symmetric", "senses_speed", "knows_engine", "cleans", "raw_features")


class Design(Settings, frozen=True, kw_only=True):
    """How a driver is built. The defaults are the paper's.

    Attributes:
        hidden, features: the controller's hidden units, and its inputs from the compressor.
        maps: of each of the compressor's first three layers, or one number for all.
        activation: of the compressor; with "relu" its last layer is linear.
        symmetric: the networks also run on the mirrored frame; steering is half the difference, the pedal the mean.
        senses_speed: the controller also gets a speed, estimated from the driver's own commands.
        knows_engine: that estimate follows the car's power curve and air drag; otherwise it is linear.
        cleans: before the compressor, the sky becomes flat and the ground either bright or dark.
        raw_features: the controller gets the features as they are, not at unit length.
    """

    hidden: _Units = 3
    features: _Units = PAPER_SHAPE.features
    maps: tuple[_Units, ...] = PAPER_SHAPE.maps
    activation: Literal["tanh", "relu"] = "tanh"
    symmetric: bool = False
    senses_speed: bool = False
    knows_engine: bool = False
    cleans: bool = False
    raw_features: bool = False

    def __post_init__(self) -> None:
        if np.size(self.maps) not in (1, len(PAPER_SHAPE.maps)):
            raise InputError(f"maps is one number, or one for each of three layers, not {list(self.maps)}")
        checks.whole("hidden", self.hidden, 1, _core.MOST_UNITS)

    @property
    def shape(self) -> Shape:
        """Of the compressor."""
        return Shape(maps=tuple(np.broadcast_to(self.maps, len(PAPER_SHAPE.maps)).tolist()), features=self.features)

    @property
    def architecture(self) -> Architecture:
        flags = {name: getattr(self, name) for name in _FLAGS}
        return Architecture(shape=self.shape, inputs=self.features, outputs=3, **flags)

    def perceive(self, frames: ArrayLike) -> Frames:
        """(N, 64, 64) frames, or one, as the compressor gets them."""
        pixels = checks.frames("frames", frames, FRAME)
        return _core.clean(pixels).reshape(pixels.shape) if self.cleans else pixels


BEST_DESIGN = Design(symmetric=True, senses_speed=True, knows_engine=True)


def agent_for(design: Design, name: AgentName = AgentName("cnn-rnn")) -> Agent:  # noqa: B008
    offered = msgspec.structs.asdict(design) | {"architecture": design.architecture, "adapter": None}
    return Agent(name, spaces_for, offered)


class Policy(rollout.Policy):
    """`policy(frame) -> (steer, pedal)`, once every 0.2 s. It remembers earlier frames until `reset`."""

    @property
    def sees(self) -> str:
        return self._agent.sees

    def __call__(self, observation: ArrayLike) -> tuple[float, float]:
        """(64, 64) uint8, or the 22 sensors -> steering (-1 is full left) and pedal (-1 is full brake)."""
        if self._agent.sees == "sensors":
            seen = checks.floats("sensors", observation, (SENSORS,), batch=False)
        else:
            has_channel = getattr(observation, "shape", None) == (*FRAME, 1)
            seen = checks.frames("frame", observation, (*FRAME, 1) if has_channel else FRAME, batch=False)
            if self._agent.architecture:
                return self._act.native.command(seen)  # type: ignore[attr-defined,no-any-return]
            seen = seen.reshape(*FRAME, 1)
        with self._agent.blame:
            outputs = checked_actions(self._act(seen[None], ONLY_ROW.copy()), 1)[0].clip(-1, 1)
        return float((outputs[0] + outputs[-2]) / 2), float(outputs[-1])


def agent_around(policy: Callable[..., Any], sees: str | None) -> Agent:
    """Any `policy(frame)` as an agent without genes of its own. It has one memory, so its trials come in turn."""
    if not callable(policy):
        raise InputError(f"a policy is a function from a frame to steering and pedal, not {policy!r:.80}")

    class Guest:
        step = np.ones(1)

        def policy(self, _: Floats) -> rollout.Act:
            getattr(policy, "reset", contextlib.nullcontext)()
            return act

    def act(observations: Any, _: Rows) -> Any:
        action = checks.as_array(
            "its action", policy(observations[0, ..., 0] if observations.ndim > 2 else observations[0])
        )
        if action.shape not in ((2,), (3,)):
            raise InputError(f"it must return steering and pedal, not an array of shape {action.shape}")
        return action[None]

    Guest.sees = sees or getattr(policy, "sees", "camera")  # type: ignore[attr-defined]
    agent = agent_for(Design(), _PolicyName(AgentName.name_of(policy)).standing_for(Guest))
    agent.at_once = 1
    return agent


class _PolicyName(AgentName):
    NOUN = "policy"
