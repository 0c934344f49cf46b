"""CuPy: finding the GPU, compiling the kernels, and launching them."""

import contextlib
import functools
import hashlib
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyulerl import csrc
from pyulerl.errors import InputError

SOURCES = Path(csrc.__file__).parent
# The arithmetic must be the CPU's: nothing fused that the source does not fuse, and exact division and roots.
OPTIONS = ("-std=c++17", "--fmad=false", "--prec-div=true", "--prec-sqrt=true", "-default-device", f"-I{SOURCES}")
_BYTES_AT_ONCE = 2**30


@functools.cache
def cupy() -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            import cupy
    except ImportError:
        raise InputError("the device cuda needs CuPy; install pyulerl's extra with: pip install '.[cuda]'") from None
    try:
        cupy.cuda.Device().synchronize()
    except Exception as error:  # CuPy has a different error for each part that can be missing
        raise InputError(
            f"the device cuda needs an NVIDIA GPU and its driver: {' '.join(str(error).split())}"
        ) from None
    return cupy


def readiness() -> str | None:
    """None if the GPU can be used, or else why not."""
    try:
        cupy()
    except InputError as error:
        return str(error)
    return None


def source(name: str, world_size: int | None = None) -> str:
    """CuPy's cache knows only this text, so it holds a digest of all that it includes."""
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(SOURCES.glob("*/*.[hc][pu]*")))).hexdigest()
    return (
        f"// {digest}\n"
        + f"#define PYULERL_WORLD_SIZE {world_size}\n" * bool(world_size)
        + f'#include "cuda/{name}.cu"\n'
    )


@functools.cache
def _module(name: str, world_size: int | None) -> Any:
    return cupy().RawModule(code=source(name, world_size), options=OPTIONS)


def launch(module: tuple[str, int | None], kernel: str, blocks: int, threads: int, *arguments: Any) -> None:
    """None is a null pointer."""
    _module(*module).get_function(kernel)(
        (blocks,), (threads,), tuple(np.uint64(0) if each is None else each for each in arguments)
    )


def spans(count: int, at_once: int) -> Iterator[tuple[int, int]]:
    """Cuts a batch into launches of a fraction of a second, between which Ctrl-C can stop it."""
    for first in range(0, count, at_once):
        if first:
            cupy().cuda.get_current_stream().synchronize()
        yield first, min(first + at_once, count)


def slices(array: Any, item_bytes: int) -> Iterator[slice]:
    """A batch in the host's memory travels in parts, so it may be larger than the card."""
    step = max(_BYTES_AT_ONCE // item_bytes, 1) if isinstance(array, np.ndarray) else max(len(array), 1)
    return (slice(first, first + step) for first in range(0, max(len(array), 1), step))


def upload(array: Any) -> Any:
    """Arrays on the GPU stay as they are, unless they begin where the kernels' wide loads cannot."""
    if array is None:
        return None
    if isinstance(array, np.ndarray):
        return cupy().asarray(array.view(np.uint8) if array.dtype.names else array)
    return array.copy() if array.data.ptr % 16 and array.dtype == np.uint8 else array


def download(array: Any) -> NDArray[Any]:
    copied: NDArray[Any] = cupy().asnumpy(array)
    return copied


def like(result: Any, *inputs: Any) -> Any:
    """A result stays on the GPU if any input was there."""
    return download(result) if all(each is None or isinstance(each, np.ndarray) for each in inputs) else result


def joined(parts: list[Any], axis: int = 0) -> Any:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis)


@contextlib.contextmanager
def within_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise InputError(f"the batch is too large for the GPU; split it ({error})") from None
