"""CuPy: finding the GPU, compiling the kernels, and launching them."""

import collections
import contextlib
import functools
import hashlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from pyulerl import csrc
from pyulerl.base import gathering
from pyulerl.base.errors import InputError, one_line

SOURCES = Path(csrc.__file__).parent
# The arithmetic must be the CPU's: nothing fused that the source does not fuse, and exact division and roots.
# CuPy adds that denormals are flushed and that functions are the device's; NVRTC refuses an option given twice.
OPTIONS = ("-std=c++17", "--fmad=false", "--prec-div=true", "--prec-sqrt=true", f"-I{SOURCES}")
_BYTES_AT_ONCE = 2**30
_DLPACK_GPUS = (2, 13)  # CUDA's own memory, and its managed memory
_OLDEST = (7, 5)  # Turing, where CUDA 13 begins

# A source in csrc/cuda/, and the macros that it is compiled with.
Module = tuple[str, tuple[tuple[str, object], ...]]
_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


@functools.cache
def cupy() -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            import cupy
    except ImportError:
        raise InputError("the device cuda needs CuPy; install pyulerl's extra with: pip install '.[cuda]'") from None
    return cupy


@functools.cache
def cards() -> list[int]:
    """Those that can run the kernels. Asking opens no context, so a parent of workers takes no memory on them."""
    runtime = cupy().cuda.runtime
    try:
        found = [runtime.getDeviceProperties(card) for card in range(runtime.getDeviceCount())]
    except Exception as error:  # CuPy has a different error for each part that can be missing
        raise InputError(f"the device cuda needs an NVIDIA GPU and its driver: {one_line(error)}") from None
    usable = [card for card, facts in enumerate(found) if (facts["major"], facts["minor"]) >= _OLDEST]
    if not usable:
        here = ", ".join("{major}.{minor}".format(**facts) for facts in found) or "none"
        raise InputError(f"the device cuda needs a card of compute capability 7.5 (Turing) or newer; here: {here}")
    return usable


def readiness() -> str | None:
    """None if the GPU can be used, or else why not."""
    try:
        cards()
    except InputError as error:
        return str(error)
    return None


def card_of(value: Any) -> int | None:
    """Where an array of any library lies, unless that is the host."""
    kind, card = value.__dlpack_device__() if hasattr(value, "__dlpack_device__") else (0, 0)
    return int(card) if kind in _DLPACK_GPUS else None


@contextlib.contextmanager
def on_card(*arrays: Any) -> Iterator[None]:
    """Works on the card that holds these arrays, or else the current one, and waits for it at the end.

    Without that wait, JAX or PyTorch could give an array's memory to another while a kernel still reads it.
    """
    holders = {card for card in map(card_of, arrays) if card is not None}
    if len(holders) > 1:
        raise InputError(f"these arrays are on different cards, {sorted(holders)}; move them to one")
    usable, current = cards(), cupy().cuda.runtime.getDevice()
    card = holders.pop() if holders else current if current in usable else usable[0]
    if card not in usable:
        raise InputError(f"these arrays are on card {card}, which is older than Turing; move them to card {usable[0]}")
    with cupy().cuda.Device(card):
        try:
            yield
        except MemoryError as error:
            raise InputError(f"the batch is too large for the GPU; split it ({error})") from None
        finally:
            cupy().cuda.get_current_stream().synchronize()


def follows_arrays(call: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """For a batch call with the keyword `device`: its checks and its kernels run `on_card` of its arguments."""

    @functools.wraps(call)
    def placed(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        if str(keywords.get("device")).strip().lower() != "cuda":
            return call(*arguments, **keywords)
        with on_card(*arguments, *keywords.values()):
            return call(*arguments, **keywords)

    return placed


def source(module: Module) -> str:
    """CuPy's cache knows only this text, so it holds a digest of all that it includes."""
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(SOURCES.glob("*/*.[hc][pu]*")))).hexdigest()
    macros = "".join(f"#define PYULERL_{name} {value}\n" for name, value in module[1])
    return f'// {digest}\n{macros}#include "cuda/{module[0]}.cu"\n'


@functools.cache
def _compiled(module: Module) -> Any:
    return cupy().RawModule(code=source(module), options=OPTIONS)


class Request(NamedTuple):
    """`arguments` are arrays on the card, whole numbers, and None for a null pointer."""

    module: Module
    kernel: str
    blocks: int
    threads: int
    arguments: tuple[Any, ...]


def launch(module: Module, kernel: str, blocks: int, threads: int, *arguments: Any) -> None:
    """In a gathering of threads, it shares the launch with the others."""
    request, others = Request(module, kernel, blocks, threads, arguments), gathering.CURRENT.get()
    others.join(request) if others else launch_together([request])


def launch_together(requests: Sequence[Request]) -> None:
    """One launch for each kernel. It gets a table of 64-bit arguments, and a row of blocks for each row of that."""
    by_kernel = collections.defaultdict(list)
    for request in requests:
        by_kernel[request.module, request.kernel, request.threads].append(request)
    for (module, kernel, threads), alike in by_kernel.items():
        rows = [[_address(each) if np.ndim(each) else int(each or 0) for each in one.arguments] for one in alike]
        grid = max(one.blocks for one in alike), len(alike)
        _compiled(module).get_function(kernel)(grid, (threads,), (upload(np.array(rows, np.uint64)),))


def _address(array: Any) -> int:
    return int(array.data.ptr)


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
