"""One table, as text for a terminal and as HTML for a notebook or a page."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape

from derive.files.printing import printable


@dataclass(frozen=True)
class Grid:
    """The first `labels` columns are words, aligned left, and the others are numbers, aligned right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    notes: Sequence[str] = ()
    labels: int = 1

    def text(self) -> str:
        table = [[printable(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join(
                cell.ljust(width) if place < self.labels else cell.rjust(width)
                for place, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in table
        ]
        parts = (printable(self.title), "\n".join(lines), "\n".join(map(printable, self.notes)))
        return "\n\n".join(filter(None, parts))

    def html(self, render: Callable[[str], str] = escape) -> str:
        """`render` turns a piece of text into HTML."""
        caption = f"<caption>{render(self.title)}</caption>" if self.title else ""
        body = "".join(self._html_row(row, "td", render) for row in self.rows)
        notes = "".join(f"<p>{render(note)}</p>" for note in self.notes)
        head = self._html_row(self.header, "th", render)
        return f"<table>{caption}<thead>{head}</thead><tbody>{body}</tbody></table>{notes}"

    def _html_row(self, row: Sequence[str], tag: str, render: Callable[[str], str]) -> str:
        sides = ["left" if place < self.labels else "right" for place in range(len(row))]
        cells = (
            f'<{tag} style="text-align:{side}">{render(cell)}</{tag}>'
            for side, cell in zip(sides, row, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"
