"""Progress bars and remarks on standard error."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple


class Status(NamedTuple):
    """The state of the bar called `bar`."""

    bar: str
    label: str
    done: int
    total: int
    best: float | None


_UPDATE_SECONDS = 0.1
Report = Callable[[Status], None]


def remark(text: str) -> None:
    print(f"pyulerl: {text}", file=sys.stderr)


@contextlib.contextmanager
def progress_bars(visible: bool) -> Iterator[Report]:
    if not visible:
        yield lambda _: None
        return
    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[best]}"),
        progress.TimeRemainingColumn(compact=True),
        progress.TextColumn("left"),
        console=Console(stderr=True),
        refresh_per_second=4,
        redirect_stdout=False,
    )
    shown: dict[str, tuple[progress.TaskID, str]] = {}

    latest: dict[str, Status] = {}
    drawn = 0.0

    def report(status: Status) -> None:
        """Some generations take less time than an update of a bar."""
        nonlocal drawn
        latest[status.bar] = status
        if status.bar not in shown or time.monotonic() - drawn > _UPDATE_SECONDS:
            update_all()
            drawn = time.monotonic()

    def update_all() -> None:
        for bar in list(latest):
            update(latest.pop(bar))

    def update(status: Status) -> None:
        best = "" if status.best is None else f"best fitness {status.best:.4g}"
        if status.bar not in shown:
            bars.start()
            bar = bars.add_task(status.label, total=status.total, completed=status.done, best=best)
        else:
            bar, label = shown[status.bar]
            if label != status.label:
                bars.reset(bar, total=status.total, completed=status.done)
        shown[status.bar] = bar, status.label
        bars.update(bar, description=status.label, total=status.total, completed=status.done, best=best)

    try:
        yield report
    finally:
        update_all()
        if shown:
            bars.stop()
