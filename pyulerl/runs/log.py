"""The log: a CSV row per generation."""

import io
import zlib
from typing import Any

import msgspec
import numpy as np

from pyulerl.base.checks import Arrays

LONGEST_STAGE_NAME = 16
COLUMNS = {
    "stage": f"U{LONGEST_STAGE_NAME}",
    "generation": int,
    "evaluations": int,
    "best": float,
    "mean": float,
    "champion": float,
    "invalid": int,
}
HEADER = (",".join(COLUMNS) + "\n").encode()
Row = dict[str, Any]


class Mark(msgspec.Struct, frozen=True):
    """How much of the log is committed, and its checksum. What follows was written just before a kill."""

    size: int = 0
    crc32: int = 0

    def after(self, more: bytes) -> "Mark":
        return Mark(self.size + len(more), zlib.crc32(more, self.crc32))

    def committed(self, content: bytes) -> bytes:
        content = content.replace(b"\r\n", b"\n")[: self.size]
        if zlib.crc32(content) != self.crc32:
            raise ValueError("it is cut short or altered")
        return content


def encode_row(row: Row) -> bytes:
    return "{stage},{generation},{evaluations},{best:.9g},{mean:.9g},{champion:.9g},{invalid}\n".format(**row).encode()


def decode(content: bytes) -> Arrays:
    rows, dtype = content.decode().partition("\n")[2], list(COLUMNS.items())
    table = np.loadtxt(io.StringIO(rows), dtype, delimiter=",", ndmin=1) if rows else np.empty(0, dtype)
    return {name: table[name] for name in COLUMNS}
