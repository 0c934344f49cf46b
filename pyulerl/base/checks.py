"""Checks of what users pass in. Arrays come back contiguous, in the type that the core takes."""

import numbers
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl.base import cuda
from pyulerl.base.errors import InputError

Floats = NDArray[np.float32]
Frames = NDArray[np.uint8]
Rows = NDArray[np.intp]
Arrays = dict[str, NDArray[Any]]
PathLike = str | os.PathLike[str]

MAX_FILE_BYTES = 1_000_000
MAX_SEED = 2**63 - 1


def as_array(name: str, value: Any, device: str = "cpu") -> NDArray[Any]:
    """An array of any library that is on the GPU comes back as CuPy's view of it."""
    if not isinstance(value, np.ndarray) and cuda.card_of(value) is not None:
        if device != "cuda":
            raise InputError(f'{name} is on the GPU; pass device="cuda", or copy it to the host')
        view: NDArray[Any] = cuda.cupy().from_dlpack(value.detach() if hasattr(value, "detach") else value)
        return view
    try:
        return np.asarray(value)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} is not a regular array: {error}") from None


def _array(name: str, value: ArrayLike, item: tuple[int, ...], batch: bool, device: str) -> NDArray[Any]:
    array = as_array(name, value, device)
    if array.shape != item and not (batch and array.shape[1:] == item):
        batched = f" or (N, {', '.join(map(str, item))})" if batch else ""
        raise InputError(f"{name} must have shape {item}{batched}, not {array.shape}")
    return array


def floats(
    name: str,
    value: ArrayLike,
    item: tuple[int, ...],
    *,
    batch: bool = True,
    finite: bool = True,
    dtype: type = np.float32,
    device: str = "cpu",
) -> NDArray[Any]:
    """Real numbers in the shape `item`, or with `batch` also a stack of such items."""
    array = _array(name, value, item, batch, device)
    if array.dtype.kind not in "fiu":
        raise InputError(f"{name} must hold real numbers, not dtype {array.dtype}")
    if array.dtype != dtype or not (array.flags.c_contiguous and getattr(array.flags, "aligned", True)):
        with np.errstate(over="ignore"):
            array = array.astype(dtype, order="C")
    if finite and not np.isfinite(array).all():
        index = ", ".join(map(str, np.argwhere(~np.isfinite(array))[0].tolist()))
        raise InputError(f"{name} must be finite, but {name}[{index}] is NaN, infinite or too large")
    return array


def frames(name: str, value: ArrayLike, item: tuple[int, ...], *, batch: bool = True, device: str = "cpu") -> Frames:
    """Bytes. Other types are refused, since nothing tells whether they run to 1 or to 255."""
    array = _array(name, value, item, batch, device)
    if array.dtype != np.uint8:
        raise InputError(f"{name} must have dtype uint8 (0 to 255), not {array.dtype}")
    return array.astype(np.uint8, order="C", copy=False)


def paired(name: str, a: Floats, a_axes: int, other: str, b: Floats, b_axes: int) -> tuple[Floats, Floats]:
    """Two batches of one length, where items have this many axes. A single item is repeated to match a batch."""
    lengths = {len(array) for array, axes in ((a, a_axes), (b, b_axes)) if array.ndim > axes}
    if len(lengths) > 1:
        raise InputError(f"{name} has {len(a)} items and {other} has {len(b)}; they must match")
    for length in lengths:
        a = a if a.ndim > a_axes else a[None].repeat(length, axis=0)
        b = b if b.ndim > b_axes else b[None].repeat(length, axis=0)
    return a, b


def whole(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def real(name: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low:,g} to {high:,g}, not {value!r}")
    return float(value)


def choice(name: str, value: object, known: Collection[str]) -> str:
    """One of the `known` words, in any letter case."""
    word = value.strip().lower() if isinstance(value, str) else None
    if word is None or word not in known:
        raise InputError(f"{name} must be one of {', '.join(known)}, not {value!r}")
    return word


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """A small file that a user wrote."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(min(limit, max(path.stat().st_size, MAX_FILE_BYTES)) + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it with the encoding UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(text) > limit:
        raise InputError(f"{path} is longer than the limit of {limit:,} characters")
    return text
