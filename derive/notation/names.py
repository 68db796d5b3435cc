"""How one name is written."""

from __future__ import annotations

import re
from collections.abc import Sequence

from derive.alphabet import GREEK

_ACCENTS = ("hat", "bar", "tilde")


def letter(name: str) -> str:
    """`theta_hat` as θ̂ and `beta_0` as β₀. Anything else in a name is kept as text, never read as LaTeX."""
    stem, _, mark = name.partition("_")
    if stem and mark:
        return rf"\{mark}{{{letter(stem)}}}" if mark in _ACCENTS else f"{letter(stem)}_{{{letter(mark)}}}"
    if name in GREEK:
        return "\\" + name
    plain = re.sub(r"[^\w]|_", "", name)
    return plain if len(plain) == 1 or plain.isdigit() else rf"\mathrm{{{plain}}}"


def with_indices(stem: str, indices: Sequence[str]) -> str:
    short = all(len(index) == 1 for index in indices) and not all(index.isdigit() for index in indices)
    return f"{f'{{{stem}}}' if '_' in stem else stem}_{{{('' if short else ',').join(indices)}}}"


def filled(template: str, parts: Sequence[str]) -> str:
    return re.sub(r"#(\d)", lambda found: parts[int(found[1]) - 1], template)


def environment(name: str, rows: Sequence[str]) -> str:
    return "\n".join([rf"\begin{{{name}}}", " \\\\\n".join(rows), rf"\end{{{name}}}"])


def bracketed(inside: str, opening: str = "(", closing: str = ")") -> str:
    tall = re.search(r"\\(frac|sum|prod|int|begin|left)", inside)
    return rf"\left{opening} {inside} \right{closing}" if tall else f"{opening}{inside}{closing}"
