"""Progress bars on standard error."""

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple


class Status(NamedTuple):
    """The state of the bar called `bar`."""

    bar: str
    label: str
    done: int
    total: int
    best: float | None


Report = Callable[[Status], None]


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

    def report(status: Status) -> None:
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
        if shown:
            bars.stop()
