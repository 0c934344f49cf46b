"""Files that are either whole or absent, and that are checked when read."""

import contextlib
import fcntl
import io
import itertools
import os
import time
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyulerl.errors import InputError

RUNS = Path("runs")
_PARTIAL = ".pyulerl-partial"


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """A failed write, such as on a full disk, does not say which file it was."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(path.name + _PARTIAL)
    try:
        with naming(path), partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    content = io.BytesIO()
    np.savez(content, **arrays)
    write_atomically(path, content.getvalue())


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever a missing or corrupt file causes into one line."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"the run is damaged: {path} is missing") from None
    except KeyError as error:
        raise InputError(f"the run is damaged: {path} has no entry {error}") from None
    except Exception as error:  # corrupt bytes make parsers raise nearly anything
        raise InputError(f"the run is damaged: {path}: {' '.join(str(error).split())[:300]}") from None


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """Unlike `np.load`, it never allocates the size that a header claims, only what the file holds."""
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > path.stat().st_size:
            raise ValueError("it claims to hold more than its own size")
        for name in archive.namelist():
            content = io.BytesIO(archive.read(name))
            np.lib.format.read_magic(content)
            shape, fortran, dtype = np.lib.format.read_array_header_1_0(content)
            values = np.frombuffer(content.read(), dtype)
            arrays[name.removesuffix(".npy")] = values.reshape(shape, order="F" if fortran else "C")
    return arrays


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes this the folder's only writer. The lock ends with the process, however that ends."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        # The workers of a process that was just killed take a moment to go.
        deadline = time.monotonic() + 0.5
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise InputError(f"{folder} is in use: another process is training there") from None
                time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)


def is_vacant(folder: Path) -> bool:
    """Absent, or holding nothing but what a kill left of the first write."""
    return not folder.exists() or (folder.is_dir() and all(file.name.endswith(_PARTIAL) for file in folder.iterdir()))


def create_folder(out: Path | None, label: str, first_file: str, content: bytes) -> Path:
    """Claims `out`, or a new folder under runs/, by writing its first file. It never takes one that holds anything."""
    if out is None:
        stem = f"{label}-{time.strftime('%Y%m%d-%H%M%S')}"
        for count in itertools.count(1):
            out = RUNS / (stem if count == 1 else f"{stem}-{count}")
            RUNS.mkdir(exist_ok=True)
            with contextlib.suppress(FileExistsError):
                out.mkdir()
                break
    assert out is not None
    taken = InputError(f"{out} already exists and is not empty; choose another folder, or resume the run in it")
    if not is_vacant(out):
        raise taken
    out.mkdir(parents=True, exist_ok=True)
    with locked(out):
        if not is_vacant(out):
            raise taken
        write_atomically(out / first_file, content)
    return out
