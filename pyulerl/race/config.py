"""The race's settings and recipes."""

from typing import Annotated, Literal

from msgspec import Meta

from pyulerl.config import Config, Generations, Population, Probability, Scale, Settings, Table
from pyulerl.race.trials import MAX_SECONDS, PAPER_SECONDS


class Search(Settings, frozen=True, kw_only=True):
    """CoSyNE's settings."""

    population: Population = 100
    initial_range: Scale = 1.0
    mutation_rate: Probability = 0.8
    mutation_scale: Scale = 0.3
    mutate: Literal["one", "each"] = "one"


class Compressor(Search, frozen=True, kw_only=True):
    initial_range: Scale = 0.14
    mutation_scale: Scale = 0.05
    first_layer_range: Scale = 0.43
    generations: Generations = 300
    activation: Literal["tanh", "relu"] = "tanh"
    frames: Annotated[int, Meta(ge=1, le=200)] = 20
    frame_offset_m: Annotated[float, Meta(ge=0, le=18)] = 2.0
    frame_turn_rad: Annotated[float, Meta(ge=0, le=3.15)] = 0.1


class Trial(Settings, frozen=True, kw_only=True):
    """The trials of training. Champions are always scored on the paper's full trial."""

    seconds: Annotated[float, Meta(ge=0.2, le=MAX_SECONDS)] = PAPER_SECONDS
    stop_on_damage: bool = True
    stall_seconds: Annotated[float, Meta(ge=0, le=MAX_SECONDS)] = 2.0


class RaceConfig(Config, frozen=True, kw_only=True):
    task: Literal["race"] = "race"
    generations: Generations = 300
    track: Annotated[tuple[str, ...], Meta(min_length=1, max_length=100)] = ("training",)
    sim: Literal["builtin"] = "builtin"
    compressor: Compressor = Compressor()
    controller: Search = Search()
    trial: Trial = Trial()


RECIPES: dict[str, Table] = {"paper": {}}
