"""Folders that keep their meaning while the working folder changes, and while they are moved or replaced."""

import contextlib
import fcntl
import itertools
import os
import time
from collections.abc import Iterator
from pathlib import Path

from pyulerl.base.checks import PathLike
from pyulerl.base.errors import InputError
from pyulerl.runs import files

RUNS = Path("runs")
_LOCK = ".pyulerl-lock"
# The workers of a process that was just killed take a moment to go.
_PATIENCE_SECONDS = 0.5


class Located:
    """Something that was opened from a folder. It also does wherever a path does."""

    def __init__(self, path: PathLike) -> None:
        self._as_given, self._resolved = Path(path), Path(path).resolve()

    @property
    def path(self) -> Path:
        """As it was given, for as long as that leads there; after that, absolute."""
        with contextlib.suppress(OSError):
            if self._as_given.resolve() == self._resolved:
                return self._as_given
        return self._resolved

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r})"


class LockedFolder(Located):
    """Its only writer. What it writes goes to the folder that it locked, wherever that is by then.

    The lock is on a file, since one on a folder does not hold across NFS hosts. It ends with the process.
    """

    def __enter__(self) -> "LockedFolder":
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            with files.naming(self.path):
                self._lock = os.open(self._resolved / _LOCK, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if self._holds_lock(self._resolved / _LOCK):  # or else its last holder has just removed it
                    return self
            os.close(self._lock)
            if time.monotonic() > deadline:
                raise InputError(f"{self.path} is in use: another process is training there")
            time.sleep(0.02)

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(InputError, OSError), self._opened() as folder:
            os.unlink(_LOCK, dir_fd=folder)
        os.close(self._lock)

    def where(self) -> Path:
        """Its path now."""
        if self._holds_lock(self._resolved / _LOCK):
            return self.path
        moved = Path(f"/proc/self/fd/{self._lock}").resolve()
        if not self._holds_lock(moved):
            raise InputError(f"{self.path} was deleted while it was being trained")
        return moved.parent

    def write(self, name: str, content: bytes) -> None:
        with self._opened() as folder, files.naming(self.path / name):
            files.write_atomically(name, content, folder)

    def append(self, name: str, content: bytes) -> None:
        with self._opened() as folder, files.naming(self.path / name):
            files.write_through(name, content, "ab", folder)

    def _holds_lock(self, file: str | Path, folder: int | None = None) -> bool:
        with contextlib.suppress(OSError):
            return os.path.samestat(os.stat(file, dir_fd=folder), os.fstat(self._lock))
        return False

    @contextlib.contextmanager
    def _opened(self) -> Iterator[int]:
        """Opened for each write, since a sweep locks more folders than it could keep open."""
        while not self._holds_lock(_LOCK, folder := os.open(self.where(), os.O_RDONLY)):
            os.close(folder)
        try:
            yield folder
        finally:
            os.close(folder)


def is_vacant(folder: Path) -> bool:
    """Absent, or holding nothing but what a kill left of the first write."""
    if not folder.is_dir():
        return not folder.exists()
    return all(file.name.endswith((files.PARTIAL, _LOCK)) for file in folder.iterdir())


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
    with LockedFolder(out) as folder:
        if not is_vacant(out):
            raise taken
        folder.write(first_file, content)
    return out
