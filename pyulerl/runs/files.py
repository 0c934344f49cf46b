"""Files that are either whole or absent, and that are checked when read."""

import contextlib
import io
import os
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pyulerl.base.checks import Arrays
from pyulerl.base.errors import InputError, PartError, one_line

PARTIAL = ".pyulerl-partial"


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """A failed write, such as on a full disk, does not say which file it was."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def write_through(name: str | Path, content: bytes, mode: str, folder: int | None = None) -> None:
    """`folder` is the descriptor of the one that `name` is in."""
    with open(name, mode, opener=lambda path, flags: os.open(path, flags, 0o666, dir_fd=folder)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def write_atomically(name: str | Path, content: bytes, folder: int | None = None) -> None:
    partial = f"{name}{PARTIAL}"
    try:
        with naming(Path(name)):
            write_through(partial, content, "wb", folder)
            os.replace(partial, name, src_dir_fd=folder, dst_dir_fd=folder)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(partial, dir_fd=folder)


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever a missing or corrupt file causes into one line."""
    try:
        yield
    except PartError:
        raise
    except FileNotFoundError:
        raise InputError(f"the run is damaged: {path} is missing") from None
    except KeyError as error:
        raise InputError(f"the run is damaged: {path} has no entry {error}") from None
    except Exception as error:  # corrupt bytes make parsers raise nearly anything
        raise InputError(f"the run is damaged: {path}: {one_line(error)[:300]}") from None


def encode_arrays(arrays: Mapping[str, Any]) -> bytes:
    """As an .npz file."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, values in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, np.asarray(values), (1, 0), allow_pickle=False)
    return content.getvalue()


def decode_arrays(content: bytes) -> Arrays:
    """Unlike `np.load`, it never allocates the size that a header claims, only what the file holds."""
    arrays = {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > len(content):
            raise ValueError("it claims to hold more than its own size")
        for name in archive.namelist():
            entry = io.BytesIO(archive.read(name))
            np.lib.format.read_magic(entry)
            shape, fortran, dtype = np.lib.format.read_array_header_1_0(entry)
            values = np.frombuffer(entry.read(), dtype)
            arrays[name.removesuffix(".npy")] = values.reshape(shape, order="F" if fortran else "C")
    return arrays
