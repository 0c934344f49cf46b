"""One TORCS program in a private folder, which is its home, its library and its data at once."""

import os
import select
import subprocess
import time
from pathlib import Path

from pyulerl.base.errors import InputError
from pyulerl.base.scratch import Scratch
from pyulerl.torcs.install import Installation

_PREFIX = b"pyulerl "


class TorcsError(InputError):
    """TORCS failed. It is never the driver's fault. If it `may_pass`, another server is worth a try."""

    def __init__(self, message: str, may_pass: bool = False) -> None:
        super().__init__(message)
        self.may_pass = may_pass


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")).absolute() / "pyulerl"  # noqa: PTH111


class Sandbox:
    """The folder and its processes go at `close`, or else with this process."""

    def __init__(self, torcs: Installation) -> None:
        self.torcs = torcs
        self._scratch = Scratch("torcs")
        self.root, self.close = self._scratch.path, self._scratch.close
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
            "LD_LIBRARY_PATH": str(self.torcs.lib / "lib"),
            "LD_PRELOAD": "./drivers/driver/driver.so",
            "LIBGL_ALWAYS_SOFTWARE": "1",
            "LP_NUM_THREADS": "0",  # render on the calling thread
            "MESA_SHADER_CACHE_DIR": str(cache_folder() / "shaders"),
        }
        environment |= {f"PYULERL_{name.upper()}": str(value) for name, value in settings.items()}
        command: list[str | Path] = [self.torcs.lib / program, *arguments]
        return self._scratch.start(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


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
            raise TorcsError(f"{program} ended with status {process.returncode}: {last}", may_pass=True)
        output = output[-4096:] + chunk
        for line in output.split(b"\n")[:-1]:
            if line.startswith(_PREFIX):
                said, *rest = line.removeprefix(_PREFIX).decode(errors="replace").split()
                if said != word:
                    raise TorcsError(f"{program}: {' '.join(rest)}")
                return rest
    raise TorcsError(f"{program} gave no sign of life in {seconds:.0f} s")
