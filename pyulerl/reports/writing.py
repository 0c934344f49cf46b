"""The report on any runs."""

import importlib
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from pyulerl import tasks
from pyulerl.errors import InputError
from pyulerl.reports.page import Page, Table
from pyulerl.reports.plotting import grouped, learning_curves
from pyulerl.runs import files
from pyulerl.runs.task import PathLike

_LONGEST_OPEN_TABLE = 12


def _cell(value: Any) -> str:
    if isinstance(value, bool) or value is None:
        return {True: "yes", False: "no", None: "-"}[value]
    return f"{value:.5g}" if isinstance(value, float) else str(value)


def report(
    runs: PathLike | Sequence[PathLike] = (), out: PathLike = "report.html", *, tables: Sequence[Table] = ()
) -> Path:
    """Writes one self-contained page on these run folders, by default the newest. `tables` go at its top."""
    file = Path(out)
    if file.suffix.lower() not in (".html", ".htm") or not file.parent.is_dir():
        raise InputError(f"the report needs a file that ends in .html, in a folder that exists, not {file}")
    found, page = tasks.load_all(runs), Page("pyulerl report")
    for table in tables:
        page.table(table)
    for task in dict.fromkeys(run.config.task for run in found):
        of_task = [run for run in found if run.config.task == task]
        page.heading(f"{task.capitalize()}: figures")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # a run's name may be in any script
            page.figure(learning_curves(of_task), "Learning: the median over runs, and the band of their middle half.")
            if finished := [run for run in of_task if run.finished]:
                importlib.import_module(f"pyulerl.{task}.figures").add_to(page, finished)
        for name, members in grouped(of_task).items():
            _add_group(page, name, members)
    files.write_atomically(file, page.encode())
    return file


def _add_group(page: Page, name: str, runs: list[Any]) -> None:
    page.heading(f"{runs[0].config.task.capitalize()}: {name}")
    summaries = [run.summary for run in runs if run.finished]
    if summaries:
        page.table(tasks.named(runs[0].config.task).tabulate(summaries))
        rows = [[_cell(value) for value in summary.values()] for summary in summaries]
        page.table(Table("Each run", list(summaries[0]), rows), folded=len(rows) > _LONGEST_OPEN_TABLE)
    if unfinished := [
        [str(run.path), run.position.stage, str(run.position.generation)] for run in runs if not run.finished
    ]:
        page.table(Table("Not finished", ["run", "stage", "generation"], unfinished))
    page.listing(f"The config of {runs[0].path}", msgspec.toml.encode(runs[0].config).decode())
