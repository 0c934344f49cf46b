"""One self-contained HTML page. All text is escaped here, and nowhere else."""

import base64
import html
import io

from matplotlib.figure import Figure

from pyulerl.base.tables import Table

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1b1f24; background: #fff;
       max-width: 1100px; margin: 2em auto; padding: 0 1em }
h2 { margin-top: 2em; border-bottom: 1px solid #ccd; overflow-wrap: anywhere }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums }
th, td { padding: .25em .7em; text-align: right; border-bottom: 1px solid #e3e5e8 }
th:first-child, td:first-child { text-align: left; overflow-wrap: anywhere }
caption, figcaption { text-align: left; color: #4a5260 }
figure { margin: 1.5em 0 }
img { max-width: 100% }
pre { background: #f4f5f7; padding: 1em; overflow: auto }
summary { cursor: pointer; overflow-wrap: anywhere }
</style>"""


class Page:
    def __init__(self, title: str) -> None:
        self._parts = [_HEAD, _element("title", title), _element("h1", title)]

    def heading(self, text: str) -> None:
        self._parts.append(_element("h2", text))

    def table(self, table: Table, *, folded: bool = False) -> None:
        rows = [
            "".join(_element(tag, cell) for cell in row)
            for tag, row in [("th", table.header), *(("td", row) for row in table.texts())]
        ]
        body = "".join(f"<tr>{row}</tr>\n" for row in rows)
        if folded:
            self._parts.append(f"<details>{_element('summary', table.caption)}<table>{body}</table></details>")
        else:
            self._parts.append(f"<table>{_element('caption', table.caption)}{body}</table>")

    def listing(self, title: str, text: str) -> None:
        self._parts.append(f"<details>{_element('summary', title)}{_element('pre', text)}</details>")

    def figure(self, figure: Figure, caption: str) -> None:
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=110)
        source = "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
        self._parts.append(
            f'<figure><img src="{source}" alt="{html.escape(caption)}">{_element("figcaption", caption)}</figure>'
        )

    def encode(self) -> bytes:
        return "\n".join([*self._parts, "</html>\n"]).encode(errors="replace")


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{html.escape(text)}</{tag}>"
