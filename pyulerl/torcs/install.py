"""Finds TORCS, and says what is missing."""

import ctypes.util
import importlib.machinery
import os
import platform
import re
from pathlib import Path
from typing import NamedTuple

from pyulerl.base.errors import InputError

VERSION = "1.3.7"
_ADVICE = "install it with: apt install torcs libegl1 libegl-mesa0 libgl1-mesa-dri"


class Installation(NamedTuple):
    """TORCS's programs and libraries, its data, and our module for it."""

    lib: Path
    data: Path
    module: Path

    def track_folders(self) -> dict[str, Path]:
        """The tracks that came with TORCS, by name."""
        return {folder.name: folder for folder in sorted(self.data.glob("tracks/*/*")) if folder.is_dir()}


def find() -> Installation:
    """The TORCS under /usr, or under the prefix in `PYULERL_TORCS`."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise InputError("our TORCS server needs Linux on x86-64; elsewhere, start a server yourself and use --server")
    prefix = Path(os.environ.get("PYULERL_TORCS") or "/usr").absolute()
    module = Path(__file__).with_name(f"_server{importlib.machinery.EXTENSION_SUFFIXES[0]}")
    found = Installation(prefix / "lib/x86_64-linux-gnu/torcs", prefix / "share/games/torcs", module)
    for needed in found.lib / "torcs-bin", found.lib / "lib/libclient.so", found.data / "cars/car1-trb1":
        if not needed.exists():
            raise InputError(f"TORCS is not installed (there is no {needed}); {_ADVICE}")
    # TORCS has no version option; the one place that holds its version is the main menu's library.
    versions = re.findall(rb"\0(1\.\d\.\d[\w.-]*)\0", (found.lib / "lib/libclient.so").read_bytes())
    if VERSION.encode() not in versions:
        other = versions[0].decode() if versions else "of an unknown version"
        raise InputError(f"the TORCS in {found.lib} is {other}, and our server works only with {VERSION}")
    return found


def readiness() -> str | None:
    """None if a vision server can start, or else what to do."""
    try:
        find()
    except InputError as error:
        return str(error)
    return None if ctypes.util.find_library("EGL_mesa") else f"Mesa's EGL is not installed; {_ADVICE}"
