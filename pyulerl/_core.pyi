import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Records = NDArray[np.void]

FRAME_SIZE: int
COMPRESSOR_WEIGHTS: int
FIRST_LAYER_WEIGHTS: int
CONTROLLER_WEIGHTS: int
SPEED_SENSE_WEIGHTS: int
PLACE: np.dtype[np.void]
OUTCOME: np.dtype[np.void]
MOMENT: np.dtype[np.void]
ROAD_EDGE_M: float
KERB_EDGE_M: float
BARRIER_M: float
chosen_kernels: object

def supported_isas() -> list[str]: ...
def use_isa(name: str, /) -> None: ...
def multiply_add(count: int, /) -> float: ...
def compress(
    weights: _Floats, frames: NDArray[np.uint8], activation: int, threads: int, shortcuts: bool = True
) -> _Floats: ...
def car_model() -> _Records: ...
def link_segments(curvatures: _Floats, lengths: _Floats, rings: list[int]) -> _Floats: ...
def feature_maps(weights: _Floats, frame: NDArray[np.uint8], activation: int) -> list[_Floats]: ...

class Design:
    def __bytes__(self) -> bytes: ...
    def __init__(
        self, activation: int, symmetric: bool, senses_speed: bool, cleans: bool, raw_features: bool, /
    ) -> None: ...

class Drivers:
    def __init__(self, compressors: _Floats, controllers: _Floats, design: Design, /) -> None: ...
    def capsule_of_one(self) -> object: ...

class TrialRules:
    def __bytes__(self) -> bytes: ...
    def __init__(self, steps: int, stop_on_damage: bool, stray_m: float, stall_steps: int, /) -> None: ...

def render(
    segments: _Floats, places: _Records, tilts: _Floats | None, scene: bool, threads: int
) -> NDArray[np.uint8]: ...
def perceive(design: Design, frames: NDArray[np.uint8]) -> NDArray[np.uint8]: ...
def run_trials(
    segments: _Floats,
    starts: _Records,
    quirks: _Floats | None,
    drivers: Drivers,
    rules: TrialRules,
    record: bool,
    threads: int,
    shortcuts: bool,
) -> tuple[_Records, _Records]: ...
def replay(
    commands: _Floats,
    speed: float,
    grass: bool = False,
    segments: _Floats | None = None,
    start: _Records | None = None,
    model: _Records | None = None,
    motion: tuple[float, float, float, float] | None = None,
) -> _Records: ...

NETWORK_WEIGHTS: int
FILTER_WEIGHTS: int
ATTEMPTS: int
LARGEST_WORLD: int

class Game:
    def __bytes__(self) -> bytes: ...
    def __init__(
        self,
        has_network: bool,
        has_filter: bool,
        table: NDArray[np.int8],
        step_limit: int,
        iota: float,
        size: int,
        stones: int,
        traps: int,
        shortcuts: bool,
    ) -> None: ...
    def score(
        self, genomes: _Floats, widest: int, seed: int, first_stream: int, elites: int, threads: int
    ) -> NDArray[np.int32]: ...
    def ages(self, genomes: _Floats, width: int, seeds: NDArray[np.uint64], threads: int) -> NDArray[np.int32]: ...
    def play(self, genome: _Floats, world: object) -> tuple[int, NDArray[np.int32]]: ...
    def table(self, genome: _Floats) -> NDArray[np.int8]: ...

def landscapes(iotas: _Floats, filters: _Floats | None, threads: int, shortcuts: bool = True) -> _Floats: ...
def draw_seeds(state: int, count: int) -> NDArray[np.uint64]: ...
def can_generate(size: int, width: int, stones: int, traps: int) -> bool: ...

class ServerError(Exception): ...

class ScrClient:
    def __init__(self, host: str, port: int, timeout: float) -> None: ...
    def reset(self, start: list[float] | None) -> None: ...
    def step(self, steer: float, pedal: float, seconds: float) -> None: ...
    def leave(self) -> None: ...
    def sensors(self) -> dict[str, NDArray[np.float32 | np.uint8]]: ...
    def missed_ticks(self) -> int: ...

def run_scr_trials(
    addresses: list[list[tuple[str, int]]],
    timeout: float,
    trials: NDArray[np.intp],
    places: _Floats,
    drivers: Drivers,
    rules: TrialRules,
    outcomes: _Records,
    missed_ticks: NDArray[np.int32],
    moments: _Records,
    views: NDArray[np.uint8],
    poses: _Floats,
) -> list[tuple[int, int, str]]: ...
def saturation(rgb: NDArray[np.uint8], /) -> NDArray[np.uint8]: ...
