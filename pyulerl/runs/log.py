"""The log: a CSV row per generation."""

import io
import os
import zlib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from pyulerl.evolution.loop import Generation
from pyulerl.runs import files

COLUMNS = {
    "stage": "U16",
    "generation": int,
    "evaluations": int,
    "best": float,
    "mean": float,
    "champion": float,
    "invalid": int,
}
_HEADER = ",".join(COLUMNS) + "\n"


class Mark(msgspec.Struct, frozen=True):
    """How much of the log is committed, and its checksum. What follows was written just before a kill."""

    size: int = 0
    crc32: int = 0


def committed_text(path: Path, mark: Mark) -> bytes:
    if mark.size == 0:
        return b""
    with files.reading(path):
        content = path.read_text().encode()[: mark.size]
        if zlib.crc32(content) != mark.crc32:
            raise ValueError("it is cut short or altered")
    return content


def read_log(path: Path, mark: Mark) -> dict[str, NDArray[Any]]:
    rows = committed_text(path, mark).decode().partition("\n")[2]
    dtype = list(COLUMNS.items())
    with files.reading(path):
        table = np.loadtxt(io.StringIO(rows), dtype, delimiter=",", ndmin=1) if rows else np.empty(0, dtype)
    return {name: table[name] for name in COLUMNS}


class LogWriter:
    """Continues a log from `mark`. Rows wait in memory until `commit`."""

    def __init__(self, path: Path, mark: Mark) -> None:
        self._path, self._mark = path, mark
        self._rows = [] if mark.size else [_HEADER]
        files.write_atomically(path, committed_text(path, mark))

    def add(self, stage: str, generation: Generation, evaluations: int, champion: float) -> None:
        number, _, best, mean, invalid = generation
        self._rows.append(f"{stage},{number},{evaluations},{best:.9g},{mean:.9g},{champion:.9g},{invalid}\n")

    def commit(self) -> Mark:
        content = "".join(self._rows).encode()
        with files.naming(self._path), self._path.open("ab") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        self._rows.clear()
        self._mark = Mark(self._mark.size + len(content), zlib.crc32(content, self._mark.crc32))
        return self._mark
