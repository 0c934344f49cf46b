import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]

def compress_frame(weights: _Floats, activation: int, frame: NDArray[np.uint8], features: _Floats) -> None: ...

class Driver:
    def __init__(self, compressor: _Floats, controller: _Floats, activation: int) -> None: ...
    def step(self, frame: NDArray[np.uint8]) -> tuple[float, float]: ...
