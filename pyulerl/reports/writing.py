"""The report on any runs."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pyulerl.base.checks import PathLike
from pyulerl.base.errors import InputError
from pyulerl.base.settings import as_toml
from pyulerl.base.tables import Table
from pyulerl.reports.page import Page
from pyulerl.reports.plotting import grouped, learning_curves
from pyulerl.runs import files
from pyulerl.runs.finding import LeftOut, load_all

_LONGEST_OPEN_TABLE = 12


def report(runs: Any = (), out: PathLike = "report.html", *, tables: Sequence[Table] = (), trust: bool = False) -> Path:
    """Writes one self-contained page on runs, sets or paths, by default the newest. `tables` go at its top."""
    file = Path(out)
    if file.suffix.lower() not in (".html", ".htm") or not file.parent.is_dir():
        raise InputError(f"the report needs a file that ends in .html, in a folder that exists, not {file}")
    left_out, page = LeftOut(), Page("pyulerl report")
    found = load_all(runs, trust=trust, left_out=left_out)
    for table in tables:
        page.table(table)
    if left_out:
        page.table(Table("Left out", ["why"], [[reason] for reason in left_out]))
    for task in dict.fromkeys(run.config.task for run in found):
        of_task, title = [run for run in found if run.config.task == task], task if task.is_users else task.capitalize()
        page.heading(f"{title}: figures")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # a run's name may be in any script
            page.figure(learning_curves(of_task), "Learning: the median over runs, and the band of their middle half.")
            if finished := [run for run in of_task if run.finished]:
                with task.blame:
                    finished[0].task.add_figures(page, finished)
        for name, members in grouped(of_task).items():
            page.heading(f"{title}: {name}")
            _add_group(page, members)
    files.write_atomically(file, page.encode())
    return file


def _add_group(page: Page, runs: list[Any]) -> None:
    if summaries := [run.summary for run in runs if run.finished]:
        page.table(runs[0].task.tabulate(summaries))
        keys = list(dict.fromkeys(key for summary in summaries for key in summary))
        rows = [list(map(summary.get, keys)) for summary in summaries]
        page.table(Table("Each run", keys, rows), folded=len(rows) > _LONGEST_OPEN_TABLE)
    if unfinished := [[str(run.path), run.position.stage, run.position.generation] for run in runs if not run.finished]:
        page.table(Table("Not finished", ["run", "stage", "generation"], unfinished))
    page.listing(f"The config of {runs[0].path}", as_toml(runs[0].config).decode())
