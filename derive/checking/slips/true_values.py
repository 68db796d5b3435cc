"""The hint for a wrong number: the true value, written as the author wrote theirs."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from fractions import Fraction

from derive.checking.slips.edits import Edit, Editor
from derive.reading.syntax import Node
from derive.verdict import Slip, Verdict

_ROUND_FACTORS = (2, 10, 100, 1 / 2, 1 / 10, 1 / 100)
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d{1,2})?|-?\d+/\d+")


def is_bare(side: Node) -> bool:
    """One number, perhaps with a sign, as a fraction or in per cent."""
    *sign, size = side.items("sum")
    parts = (
        size.parts if size.kind == "fraction" else [part for part in size.items("term") if part.text != "/"]
    )
    is_one = (
        len(parts) == 1 or size.kind == "fraction" or (len(size.parts) == 3 and size.parts[1].text == "/")
    )
    is_plain = all(each.base.kind == "number" and all(s.text == "%" for s in each.scripts) for each in parts)
    return len(sign) < 2 and is_one and is_plain


def edits(verdict: Verdict, editor: Editor) -> Iterator[tuple[Slip | None, Edit]]:
    if not verdict.counterexample:
        return
    shown = verdict.counterexample.left, verdict.counterexample.right
    true, claimed = shown if editor.side.start > editor.sign.start else shown[::-1]
    if not _NUMBER.fullmatch(true):
        return
    value, written = Fraction(true), editor.written.of(editor.side)
    slip = _slip(value, Fraction(claimed)) if _NUMBER.fullmatch(claimed) else None
    exact = _fraction(value.limit_denominator(1000) if "." in true else value, written)
    rounded = list(_decimals(value, written))
    if editor.sign.text == "approx":
        texts = [*rounded, exact]
    else:
        is_decimal = re.search(r"\d(\.|,|\{,\})\d|%", written)
        texts = [*rounded, exact] if is_decimal else [exact]
    yield from ((slip, [editor.put(editor.side, text)]) for text in texts)
    if editor.sign.text == "=" and true != claimed:
        for text in rounded if is_decimal else rounded[2:]:
            yield slip, [editor.put(editor.sign, r"\approx"), editor.put(editor.side, text)]


def _slip(value: Fraction, claimed: Fraction) -> Slip | None:
    ratio = value / claimed if claimed else 0
    if math.isclose(ratio, -1, rel_tol=1e-5):
        return "sign"
    return "factor" if any(math.isclose(ratio, each, rel_tol=1e-5) for each in _ROUND_FACTORS) else None


def _fraction(value: Fraction, written: str) -> str:
    if value.denominator == 1 or "/" in written:
        return str(value)
    command = found[0] if (found := re.search(r"\\[dt]frac", written)) else r"\frac"
    return rf"{'-' * (value < 0)}{command}{{{abs(value.numerator)}}}{{{value.denominator}}}"


def _decimals(value: Fraction, written: str) -> Iterator[str]:
    """With as many digits as were written, and then with more."""
    found = re.search(r"\d(\{,\}|,|\.)(\d+)", written)
    mark, digits = (found[1], len(found[2])) if found else (".", 0)
    scale, unit = (100, r"\%") if "%" in written else (1, "")
    for places in range(digits, digits + 5):
        text = f"{float(value * scale):.{places}f}"
        if float(text) or not value:
            yield text.replace(".", mark) + unit
