"""LaTeX as MathML for a page, and from there as a line of Unicode for a terminal."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from html import escape, unescape
from xml.etree.ElementTree import Element, fromstring

from math_core import LatexToMathML

_SUBSCRIPTS = str.maketrans("0123456789+−=aehijklmnoprstuvxβ", "₀₁₂₃₄₅₆₇₈₉₊₋₌ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓᵦ")
_SUPERSCRIPTS = str.maketrans("0123456789+−dinKS⊤⋆", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ᵈⁱⁿᴷˢᵀ*")
_SCRIPTS = {*_SUBSCRIPTS.values(), *_SUPERSCRIPTS.values()}
_PRODUCT, _FACTOR = r"[^+−/Σ∫]*", r"\d+|[d∂√]?.|Γ#"
_CALL = r"|[A-Zp]#"  # such as p(x). With a sign inside, as in p(1 − p), it may be a product
_ACCENTS = {"^": "\u0302", "ˆ": "\u0302", "¯": "\u0304", "‾": "\u0304", "~": "\u0303", "˜": "\u0303"}
_SPACED = frozenset("=≠<>≤≥+−⟺⟹→∣∩∈·⋅≈∝")
_BIG = ("Σ", "Π", "∫", "lim", "max", "arg", "∇", "∂")
_PLAINER = str.maketrans({"∑": "Σ", "∏": "Π", "\u2061": "", "\xa0": " ", "\u2009": " ", "\ufe00": ""})


@cache
def _converter() -> LatexToMathML:
    return LatexToMathML()


def as_mathml(latex: str, block: bool = False) -> str:
    return _converter().convert_with_local_state(latex, displaystyle=block)


def as_text(latex: str) -> str:
    # XML knows only a few of the entities that HTML has.
    text = _text(
        fromstring(re.sub(r"&\w+;", lambda found: escape(unescape(found[0])), as_mathml(latex, True)))
    )
    text = re.sub(r" +", " ", text)
    text = re.sub(r"(?<=[(\[]) | (?=[)\],])", "", text)
    return "\n".join(line.strip() for line in text.splitlines())


def _text(node: Element) -> str:
    parts = [_text(child) for child in node]
    if node.tag in ("mi", "mn", "mtext", "mo"):
        # Terminal fonts rarely have the bold mathematical letters.
        token = (node.text or "").translate(_PLAINER)
        return unicodedata.normalize("NFKC", token) if token > "\uffff" else token
    if node.tag == "mspace":
        return " "
    if node.tag == "mfrac":
        if node.get("linethickness") == "0":
            return " choose ".join(parts)
        below = _FACTOR if re.search("[+−]", parts[1]) else _FACTOR + _CALL
        fraction = f"{_grouped(parts[0], _PRODUCT)}/{_grouped(parts[1], below)}"
        return f" {fraction} "
    if node.tag == "msqrt":
        return "√" + _grouped(_row(node), r"\d+|.")
    accent = _ACCENTS.get(parts[1], parts[1]) if node.tag == "mover" else ""
    if accent and unicodedata.combining(accent[0]):
        return parts[0] + accent
    if node.tag in ("msub", "munder", "msup", "mover", "msubsup", "munderover"):
        tables = [(_SUBSCRIPTS, "_"), (_SUPERSCRIPTS, "^")][node.tag in ("msup", "mover") :]
        scripts = "".join(_script(part, *table) for part, table in zip(parts[1:], tables, strict=False))
        parts[0] = parts[0].rstrip()
        spaced = parts[0].strip().startswith(_BIG) or "^" in scripts or "_" in scripts
        return (" " if parts[0].startswith(_BIG[:3]) else "") + parts[0] + scripts + (" " if spaced else "")
    if node.tag == "mtable":
        return "\n".join(parts)
    if node.tag == "mtr":
        return " ".join(parts)
    if len(node) >= 2 and node[0].text == "{" and node[1].tag == "mtable":
        return "{ " + parts[1].replace("\n", "; ") + " }"
    return _row(node)


def _row(nodes: Iterable[Element]) -> str:
    row = ""
    for node in nodes:
        part = _text(node)
        leading = not row.strip() or row.rstrip()[-1] in "([=<>≤≥→,"
        if node.tag == "mo" and part in _SPACED and not (part == "−" and leading):
            part = f" {part} "
        elif node.tag == "mi" and len(part) > 1 and part.isascii():
            part = f"{' ' if row and row[-1] != '−' else ''}{part} "
        elif part == ",":
            part = ", "
        elif node.tag == "mo" and (part == "∫" or (len(part) > 1 and part.isalpha())):
            part = f"{part} "
        elif node.tag == "mfrac" and row.rstrip().endswith("ln"):
            part = f"({part.strip()})"
        if part.startswith("(") and re.search(r"[A-Za-z]{2} $", row):
            row = row[:-1]
        row += part.lstrip() if row.endswith("−") else part
    return row


def _grouped(text: str, safe: str) -> str:
    """In brackets, unless it has a safe shape once its own brackets are # and its scripts are gone."""
    text = bare = text.strip()
    while (shorter := re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "#", bare)) != bare:
        bare = shorter
    bare = "".join(each for each in bare if ord(each) not in _SCRIPTS and not unicodedata.combining(each))
    return text if re.fullmatch(safe, re.sub(r"[_^](#|\w+)", "", bare).strip()) else f"({text})"


def _script(text: str, table: dict[int, int], mark: str) -> str:
    tight = text.replace(" ", "")
    if set(tight) == {"′"}:
        return tight
    if all(ord(character) in table or character == "," for character in tight):
        return tight.translate(table)
    return mark + (tight if len(tight) == 1 or (tight.isalpha() and tight.isupper()) else f"({tight})")
