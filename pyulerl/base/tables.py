"""Tables of results. Their cells keep their values, and become text only when they are shown."""

import math
import statistics
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


def number(value: float) -> str:
    """Four digits, and more wherever a share just short of 1 or 100 would look whole."""
    if not math.isfinite(value) or abs(value) >= 1000:
        return f"{value:,.0f}" if abs(value) < 1e15 else f"{value:.4g}"
    value = float(f"{value:.13g}")  # or the rounding in a sum would show as such a share
    whole = 1 if value < 1 else 100
    digits = max(4, 1 - math.floor(math.log10(1 - value / whole))) if 0 < value < whole else 4
    return f"{value:,.{digits}g}"


def as_text(cell: Any) -> str:
    if cell is None or isinstance(cell, bool):
        return {True: "yes", False: "no", None: "-"}[cell]
    return number(cell) if isinstance(cell, float) else f"{cell:,}" if isinstance(cell, int) else str(cell)


class Table(NamedTuple):
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]

    def texts(self) -> list[list[str]]:
        """The rows. A seed is a name, so it gets no commas."""
        forms = [str if name == "seed" else as_text for name in self.header]
        return [[form(cell) for form, cell in zip(forms, row, strict=True)] for row in self.rows]

    def markdown(self) -> str:
        """With its columns aligned, so that it also reads well in a terminal."""
        rows = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in (self.header, *self.texts())]
        widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
        lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
        body = ("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
        return "\n".join([self.caption, "", *body, ""])


def spread_table(summaries: Sequence[Mapping[str, Any]], keys: Sequence[str]) -> Table:
    rows = []
    for key in keys:
        if values := [float(summary[key]) for summary in summaries if summary.get(key) is not None]:
            deviation = statistics.stdev(values) if len(values) > 1 else 0.0
            rows.append([key, statistics.fmean(values), statistics.median(values), deviation, min(values), max(values)])
    return Table(f"Over {len(summaries)} runs", ["", "mean", "median", "standard deviation", "least", "most"], rows)
