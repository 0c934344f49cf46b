"""One TORCS program in a private folder, which is its home, its library and its data at once."""

import os
import select
import shutil
import subprocess
import tempfile
import time
import weakref
from pathlib import Path

from pyulerl.errors import InputError
from pyulerl.torcs.install import Installation

_PREFIX = b"pyulerl "


class TorcsError(InputError):
    """TORCS failed. It is never the driver's fault."""


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")).absolute() / "pyulerl"  # noqa: PTH111


def _clean_up(processes: list["subprocess.Popen[bytes]"], root: Path, owner: int) -> None:
    if os.getpid() != owner:  # a forked child must leave them to its parent
        return
    for process in processes:
        process.kill()
        with process:  # closes its pipes and reaps it
            pass
    shutil.rmtree(root, ignore_errors=True)


class Sandbox:
    """The folder and its processes go at `close`, at the latest when Python exits."""

    def __init__(self, torcs: Installation) -> None:
        self.torcs = torcs
        self.root = Path(tempfile.mkdtemp(prefix="pyulerl-torcs-"))
        self._processes: list[subprocess.Popen[bytes]] = []
        self.close = weakref.finalize(self, _clean_up, self._processes, self.root, os.getpid())
        for name in "cars", "categories", "data", "wheels":
            self.link(name, torcs.data / name)
        self.link("modules", torcs.lib / "modules")
        self.link("drivers/driver/driver.so", torcs.module)

    def link(self, name: str, target: Path) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).symlink_to(target)

    def start(self, program: str, *arguments: str, **settings: object) -> "subprocess.Popen[bytes]":
        """`settings` reach our module through the environment."""
        environment = {
            "HOME": str(self.root),
            "PYULERL_ROOT": str(self.root),
            "LD_LIBRARY_PATH": str(self.torcs.lib / "lib"),
            "LD_PRELOAD": "./drivers/driver/driver.so",
            "LIBGL_ALWAYS_SOFTWARE": "1",
            "LP_NUM_THREADS": "0",  # render on the calling thread
            "MESA_SHADER_CACHE_DIR": str(cache_folder() / "shaders"),
        }
        process = subprocess.Popen(
            [self.torcs.lib / program, *arguments],
            cwd=self.root,
            env=environment | {f"PYULERL_{name.upper()}": str(value) for name, value in settings.items()},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self._processes.append(process)
        return process


def await_line(process: "subprocess.Popen[bytes]", word: str | None, seconds: float) -> list[str]:
    """The rest of the first line on which our module says `word`. For None, waits for the program to succeed."""
    assert process.stdout and isinstance(process.args, list)
    program, output, deadline = process.args[0], b"", time.monotonic() + seconds
    while select.select([process.stdout], [], [], max(deadline - time.monotonic(), 0))[0]:
        chunk = os.read(process.stdout.fileno(), 65536)
        if not chunk:
            if process.wait() == 0 and word is None:
                return []
            last = output.decode(errors="replace").strip().rpartition("\n")[2]
            raise TorcsError(f"{program} ended with status {process.returncode}: {last}")
        output = output[-4096:] + chunk
        for line in output.split(b"\n")[:-1]:
            if line.startswith(_PREFIX):
                said, *rest = line.removeprefix(_PREFIX).decode(errors="replace").split()
                if said != word:
                    raise TorcsError(f"{program}: {' '.join(rest)}")
                return rest
    raise TorcsError(f"{program} gave no sign of life in {seconds:.0f} s")
