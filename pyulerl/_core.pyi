import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Records = NDArray[np.void]

FRAME_SIZE: int
COMPRESSOR_WEIGHTS: int
FIRST_LAYER_WEIGHTS: int
CONTROLLER_WEIGHTS: int
PLACE: np.dtype[np.void]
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
def render(segments: _Floats, places: _Records, threads: int) -> NDArray[np.uint8]: ...
def run_trials(
    segments: _Floats,
    starts: _Records,
    compressors: _Floats,
    controllers: _Floats,
    activation: int,
    steps: int,
    stop_on_damage: bool,
    stray_m: float,
    stall_steps: int,
    record: bool,
    threads: int,
    shortcuts: bool = True,
) -> tuple[_Records, _Records]: ...
def replay(
    commands: _Floats,
    speed: float,
    grass: bool = False,
    segments: _Floats | None = None,
    start: _Records | None = None,
    model: _Records | None = None,
) -> _Records: ...
