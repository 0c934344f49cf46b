"""What the core runs on: the instruction set and the number of threads."""

import contextlib
import functools
import math
import os
from pathlib import Path
from typing import Any, NamedTuple

from pyulerl import _core
from pyulerl.base import checks, cuda

MAX_THREADS = 1024

_supported = _core.supported_isas()
ISA = checks.choice("on this processor, PYULERL_ISA", os.environ.get("PYULERL_ISA") or _supported[0], _supported)
_core.use_isa(ISA)


@functools.cache
def cpu_quota(cgroups: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")) -> int:
    """How many cores' worth of time the container allows: the tightest limit of this process's control groups."""
    folders = [cgroups, cgroups / "cpu"]
    with contextlib.suppress(OSError):
        for line in membership.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            group = Path(name.lstrip("/"))
            folders += [cgroups / controllers / parent for parent in (group, *group.parents)]
    cores = MAX_THREADS
    for folder in folders:
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with contextlib.suppress(OSError):
                quota, period = " ".join((folder / file).read_text() for file in files).split()
                if quota not in ("max", "-1"):
                    cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


class Compute(NamedTuple):
    """Where a call computes. Results never depend on it. `scheduler` is Dask's address, or a Client."""

    threads: int
    device: str = "cpu"
    scheduler: Any = None

    @staticmethod
    def of(threads: int | None = None, device: str = "cpu", scheduler: Any = None) -> "Compute":
        """From a user's arguments. By default, all the cores that this process may use."""
        if threads is None:
            cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
            threads = min(cores, cpu_quota())
        compute = Compute(
            checks.whole("threads", threads, 1, MAX_THREADS),
            checks.choice("device", device, ("cpu", "cuda")),
            scheduler,
        )
        if compute.on_gpu and scheduler is None:
            cuda.cards()
        return compute

    @property
    def on_gpu(self) -> bool:
        return self.device == "cuda"
