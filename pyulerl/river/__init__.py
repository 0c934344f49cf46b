"""The river: an animat that plans on an activity landscape and builds bridges."""

from pyulerl.river.config import Rules
from pyulerl.river.game import (
    REFERENCE_TABLE,
    Episode,
    Game,
    Situation,
    evaluate,
    landscape,
    play,
    robustness,
    robustness_seeds,
)
from pyulerl.river.run import RiverRun
from pyulerl.river.task import train
from pyulerl.river.world import MOVES, Fate, Kind, World

__all__ = [
    "MOVES", "REFERENCE_TABLE", "Episode", "Fate", "Game", "Kind", "RiverRun", "Rules", "Situation", "World",
    "evaluate", "landscape", "play", "robustness", "robustness_seeds", "train",
]  # fmt: skip
