r"""The ways to write one number. Each comes out in one of these forms:

12.5 is plain, 1/3 came from 0.\overline{3}, 3.14... goes on, and 2.50E-3 has an exponent. Two forms have a second
meaning, which is chosen later: 1,250 may be 1250, and 2e-1 may be 2e − 1.
"""

from __future__ import annotations

import re
from fractions import Fraction

_THIN = r"(?:\\[,;: ]|~| )"
_WHOLE = rf"\d{{1,3}}(?:(?:\{{,\}}\d{{3}}){{2,}}|\{{,\}}\d{{3}}(?=\.\d)|(?:{_THIN}\d{{3}})+)(?!\d)|\d*"
_DIGITS = r" ?(?:\{\d+\}|\d)"
_PERIOD = rf"\\(?:overline|bar){_DIGITS}|\\dot{_DIGITS}(?:\d*\\dot{_DIGITS})?"
_DOTS = r" ?(?:\.\.\.|…|\\[lc]?dots(?![a-z]))(?! *(?:[\w(]|\\(?:times|cdot|frac)))"
_UPRIGHT = r"\\(?:mathrm|text|textrm|mathtt|texttt)"
_POWER = r"[-+]?\d{1,3}(?!\d|\.\d)"
_EXPONENT = (
    rf"(?:[eE]|{_UPRIGHT}\{{[eE]\}})(?:{_POWER}|\{{{_POWER}\}}|\{{[-+]\}}\d{{1,3}}(?!\d))"
    rf"|{_UPRIGHT}\{{[eE](?:{_POWER}\}}|[-+]\}}\d{{1,3}}(?!\d))"
)
_NUMERAL = re.compile(
    rf"(?P<whole>{_WHOLE})"
    rf"(?:(?P<point>\.|\{{,\}}|,(?=\d*(?:{_PERIOD}|\d\d{_DOTS})))(?=\d|{_PERIOD})"
    rf"(?P<part>\d*(?:(?<=\d{{3}})(?:\\[, ]|~)\d{{3}}(?!\d))*)(?:(?P<period>{_PERIOD})|(?P<dots>{_DOTS}))?)?"
    rf"(?(period)|(?(dots)|(?P<exponent>{_EXPONENT})?))",
    re.ASCII,
)


def read(text: str) -> tuple[str, int]:
    """The number that a text begins with, and how many characters it takes."""
    found = _NUMERAL.match(text)
    assert found is not None
    whole, part, period = (re.sub(r"\D", "", found[name] or "") for name in ("whole", "part", "period"))
    if period:
        return str(repeating(whole, part, period)), found.end()
    digits = whole + ("." if found["point"] == "." else ",") * bool(part) + part
    if found["dots"]:
        return digits.replace(",", ".") + "...", found.end()
    if not (exponent := found["exponent"]):
        return digits, found.end()
    power = re.sub(r"[^-+\d]", "", exponent)
    may_be_euler = re.search(r"(^e|\{e\})[-+][1-9]", exponent)
    if may_be_euler and power[0] == "+" and not part:
        return digits, found.start("exponent")
    return digits.replace(",", ".") + ("e" if may_be_euler else "E") + power, found.end()


def repeating(whole: str, part: str, period: str) -> Fraction:
    return (int(whole + part or "0") + Fraction(int(period), 10 ** len(period) - 1)) / 10 ** len(part)


def may_be_thousands(text: str) -> bool:
    return bool(re.fullmatch(r"[1-9]\d{0,2},\d{3}", text))


def with_commas_settled(texts: list[str]) -> list[str]:
    """The other numbers of a formula may show which mark its author puts before decimals."""
    has_comma = any("," in text and not may_be_thousands(text) for text in texts)
    has_point = any("." in text for text in texts)
    mark = "," if has_comma == has_point else "." if has_comma else ""
    return [text.replace(",", mark if may_be_thousands(text) else ".") for text in texts]
