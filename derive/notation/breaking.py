"""Breaking a line that is too wide for a page. Widths are estimates, in points of a 10-point font."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from derive.notation.names import environment

PAGE = 295  # an article's text, less the margin of a list
INDENT = 22
WIDE_LEFT_SIDE = 90
_TOKEN = re.compile(
    r"\\begin\{(\w+)\}(?s:.*?)\\end\{\1\}|\\(?:left|right)(?:\\[A-Za-z]+|.)|\\[A-Za-z]+|\\.|(?s:.)"
)
_WIDTHS = {
    **dict.fromkeys(("+", "-", r"\times", r"\odot", r"\oslash"), 12.3),
    **dict.fromkeys(("=", "<", ">", r"\leq", r"\geq", r"\neq", r"\propto", r"\to", r"\quad", r"\ln"), 13.4),
    **dict.fromkeys((r"\exp", r"\log", r"\det", r"\arg", r"\min", r"\max", r"\lim", r"\qquad"), 19.0),
    **dict.fromkeys((r"\sum", r"\prod", r"\int", r"\iff", r"\implies"), 18.0),
    **dict.fromkeys(("(", ")", "[", "]", "|", ",", "!", "i", "j", "l", r"\ "), 4.0),
    **dict.fromkeys((r"\mathbf", r"\boldsymbol", r"\mathrm", r"\mathcal", r"\mathbb"), 1.0),
    **dict.fromkeys((" ", r"\text", r"\hat", r"\bar", r"\tilde"), 0.0),
    **dict.fromkeys((r"\mid", r"\sqrt", "m", "N", "K", "X", "W"), 9.0),
}
_FACTORS = (
    r"\frac",
    r"\sum",
    r"\prod",
    r"\exp",
    r"\left",
    r"\Gamma",
    r"\binom",
    r"\mathrm",
    r"\mathcal",
    r"\sqrt",
    "(",
)


@dataclass
class _Item:
    """A token, with its arguments and scripts."""

    token: str
    latex: str
    width: float
    arguments: list[str] = field(default_factory=list)


def _tokens(latex: str) -> list[str]:
    """A group in braces is one token."""
    found, depth = list[str](), 0
    for each in _TOKEN.finditer(latex):
        found[len(found) - bool(depth) :] = [found[-1] + each[0] if depth else each[0]]
        depth += (each[0] == "{") - (each[0] == "}")
    return found


def _own_width(token: str) -> float:
    if token.startswith("{"):
        return width(token[1:-1])
    if token.startswith(r"\begin"):
        rows = token[token.index("}") + 1 : token.rindex(r"\end")].split(r"\\")
        columns = zip(*(row.split("&") for row in rows), strict=False)
        return 12 + sum(10 + max(map(width, column)) for column in columns)
    return 8.0 if token.startswith((r"\left", r"\right")) else _WIDTHS.get(token, 6.0)


def _items(latex: str) -> Iterator[_Item]:
    tokens = _tokens(latex)[::-1]
    while tokens:
        item = _Item(token := tokens.pop(), token, _own_width(token))
        if token in (r"\frac", r"\binom"):
            item.arguments = [tokens.pop(), tokens.pop()]
            item.latex += "".join(item.arguments)
            item.width = max(map(_own_width, item.arguments)) + (3 if token == r"\frac" else 15)
        scripts = [0.0]
        while len(tokens) > 1 and tokens[-1] in "^_":
            item.latex += tokens.pop() + (script := tokens.pop())
            scripts.append(0.72 * _own_width(script))
        is_stacked = token in (r"\sum", r"\prod", r"\max", r"\min", r"\lim")
        item.width = max(item.width, *scripts) if is_stacked else item.width + max(scripts)
        yield item


def width(latex: str) -> float:
    return sum(each.width for each in _items(latex))


def _flat(latex: str, room: float) -> list[_Item]:
    """A fraction cannot be broken, so one that is too wide is written with a slash."""
    found = []
    for item in _items(latex):
        if item.token == r"\frac" and item.width > room and item.latex.endswith(item.arguments[1]):
            above, below = (
                rf"\left( {each[1:-1]} \right)" if len(each) > 3 else each for each in item.arguments
            )
            found += _flat(rf"{above} \Big/ {below}", room)
        else:
            found.append(item)
    return found


def _costs(items: list[_Item]) -> Iterator[tuple[int, float, str]]:
    """Each place where a line may break, how bad that is, and the sign that the next line then begins with."""
    depth, last = 0, ""
    for place, item in enumerate(items):
        is_apart = place > 0 and items[place - 1].token in (" ", r"\ ")
        follows_value = bool(re.fullmatch(r"[\w)\]!]|\{.*|\\(frac|binom|right.*|begin.*)", last, re.DOTALL))
        if item.token == r"\qquad":
            yield place, -1, ""
        elif is_apart and (last == "," or item.token in (r"\iff", r"\Big", "<", ">", r"\geq", r"\leq", "=")):
            yield place, depth + (0.6 if last == "," else -0.2), ""
        elif is_apart and item.token in "+-" and not last.startswith((r"\left", "=", r"\propto")):
            yield place, depth, ""
        elif is_apart and item.token.startswith(_FACTORS) and follows_value:
            yield place, depth + 0.5, r"\times "
        depth += item.token.startswith((r"\left", "(", "[")) - item.token.startswith((r"\right", ")", "]"))
        last = last if item.token in (" ", r"\ ") else item.token


def broken(latex: str, room: float) -> list[str]:
    if width(latex) <= room:
        return [latex]
    items = _flat(latex, room - 2 * INDENT)
    places, lines, first, sign = list(_costs(items)), [], 0, ""

    def span(last: int) -> float:
        return sum(each.width for each in items[first:last]) + INDENT * bool(first) + width(sign)

    while span(len(items)) > room and (later := [each for each in places if each[0] > first + 2]):
        fitting = [each for each in later if span(each[0]) <= room] or later[:1]
        place, _, following = min(fitting, key=lambda each: each[1] - 1.5 * span(each[0]) / room)
        lines.append(sign + _closed(items[first:place]))
        first, sign = place, following
    return [*lines, sign + _closed(items[first:])]


def _closed(items: list[_Item]) -> str:
    r"""A \left whose \right is on another line gets a fixed size."""
    written, waiting = [each.latex for each in items], []
    for place, item in enumerate(items):
        if item.token.startswith(r"\left"):
            waiting.append(place)
        elif item.token.startswith(r"\right") and waiting:
            waiting.pop()
        elif item.token.startswith(r"\right"):
            written[place] = written[place].replace(r"\right", r"\biggr", 1)
    for place in waiting:
        written[place] = written[place].replace(r"\left", r"\biggl", 1)
    return re.sub(r"(\\ | )+$", "", "".join(written)).strip()


def aligned(rows: list[tuple[str, str]], room: float) -> str:
    """Lines, each as its left side and the rest, as one formula that fits a page."""
    margin = max(width(left) for left, _ in rows)
    fits = all(margin + width(rest) <= room for _, rest in rows)
    if fits and len(rows) == 1:
        return " ".join(rows[0]).strip()
    if not fits and margin > WIDE_LEFT_SIDE:
        rows, margin = [("", f"{left} {rest}".strip()) for left, rest in rows], 0
    written = []
    for left, rest in rows:
        first, *others = broken(rest, room - margin)
        written += [f"{left} &{first}".strip(), *(rf"&\quad {each}" for each in others)]
    return environment("aligned", written)
