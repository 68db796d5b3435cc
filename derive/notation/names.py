"""How one name is written."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sympy import Expr, Indexed

from derive.algebra.givens import Givens, Notation, as_written, head
from derive.alphabet import GREEK

_ACCENTS = ("hat", "bar", "tilde")
_FIRST = re.compile(rf"\\(?:{'|'.join(sorted(GREEK))})(?![a-z])|(?<![\\A-Za-z])[A-Za-z](?![A-Za-z])")


def letter(name: str) -> str:
    """`theta_hat` as θ̂ and `beta_0` as β₀. Anything else in a name is kept as text, never read as LaTeX."""
    if name.endswith("'"):
        return letter(name[:-1]) + "'"
    own, _, mark = name.partition("_")
    if own and mark:
        return rf"\{mark}{{{letter(own)}}}" if mark in _ACCENTS else f"{letter(own)}_{{{letter(mark)}}}"
    if name in GREEK:
        return "\\" + name
    plain = re.sub(r"[^\w]|_", "", name)
    return plain if len(plain) == 1 or plain.isdigit() else rf"\mathrm{{{plain}}}"


def with_indices(stem: str, indices: Sequence[str]) -> str:
    short = all(len(index) == 1 for index in indices) and not all(index.isdigit() for index in indices)
    return f"{f'{{{stem}}}' if '_' in stem else stem}_{{{('' if short else ',').join(indices)}}}"


def filled(template: str, parts: Sequence[str]) -> str:
    spaced = re.sub(r"(#\d)(?=#)", r"\1 ", template) if any(each[0] == "\\" for each in parts) else template
    return re.sub(r"#(\d)", lambda found: parts[int(found[1]) - 1], spaced)


def bold(latex: str) -> str:
    """With its first letter bold."""
    return _FIRST.sub(
        lambda found: rf"\{'boldsymbol' if found[0][0] == chr(92) else 'mathbf'}{{{found[0]}}}", latex, 1
    )


def other_case(latex: str) -> str:
    """With its first letter in the other case, if that has one."""

    def swapped(found: re.Match[str]) -> str:
        own = found[0].lstrip("\\")
        other = own[0].swapcase() + own[1:]
        return other if own == found[0] else "\\" + other if other in GREEK else own[0].upper()

    return _FIRST.sub(swapped, latex, 1)


def marked(latex: str, accent: str) -> str:
    """With an accent on its letter, and not on its scripts."""
    stem, scripts = re.fullmatch(r"([^_^(]*)(.*)", latex).groups()  # type: ignore[union-attr]
    return rf"\{accent}{{{stem}}}{scripts}" if accent else latex


def stem(name: Expr, givens: Givens, is_vector: bool = False) -> str:
    """How a name is written without its indices: as an entry is, or as a vector."""
    declaration = givens.declaration(name)
    own = declaration.notation if declaration else Notation()
    template = (own.vector if is_vector else own.latex) or ""
    if not template:
        return bold(stem(name, givens)) if is_vector else letter(as_written(head(name)))
    return re.sub(r"[_^]\{(\(\))?\}", "", re.sub(r",?#\d", "", template))


def whole(name: Expr, givens: Givens) -> str:
    """A number, or the vector or the matrix that has an entry."""
    if not isinstance(name, Indexed) or name.rank == 1:
        return stem(name, givens, isinstance(name, Indexed))
    declaration, own = givens.declaration(name), stem(name, givens)
    is_capital = _FIRST.findall(own)[0].lstrip("\\")[0].isupper()
    return (declaration and declaration.notation.matrix) or (own if is_capital else other_case(own))


def environment(name: str, rows: Sequence[str]) -> str:
    return "\n".join([rf"\begin{{{name}}}", " \\\\\n".join(rows), rf"\end{{{name}}}"])


def bracketed(inside: str, opening: str = "(", closing: str = ")") -> str:
    tall = re.search(r"\\(frac|sum|prod|int|begin|left)", inside)
    return rf"\left{opening} {inside} \right{closing}" if tall else f"{opening}{inside}{closing}"
