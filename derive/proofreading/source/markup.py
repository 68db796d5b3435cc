"""Where the maths, the headings and the examples are, in Markdown and in TeX. Every offset is the file's own."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from derive.files.documents import Document, blank

_ENVIRONMENTS = (
    "equation|align|aligned|alignat|flalign|eqnarray|gather|gathered|multline|split|displaymath|math|dmath"
)
_OPENING = re.compile(
    rf"\$\$|\$(?=\\[(\[])|\$|\\[(\[]|\\begin\s*\{{(?P<name>(?:{_ENVIRONMENTS})\*?)\}}|\\.", re.DOTALL
)
_IN_DOLLARS = re.compile(r"\\.|[{}$]|\n[^\S\n]*\n", re.DOTALL)
_WRAPPED = re.compile(r"\s*\\[(\[](.*)\\[)\]]\s*", re.DOTALL)
LONGEST_INLINE = 2000

_MATH_FENCE = re.compile(
    r"^(?P<indent>[ >]*)(?P<fence>`{3,}|~{3,}|:{3,}) *(?P<info>math|\{math\}[^\r\n]*)\s*?$"
    r"(?P<options>(?:\s*^ *:\w+:[^\r\n]*)*)",
    re.MULTILINE,
)
_PROSE_FENCE = re.compile(
    r"^ *(?P<fence>`{3,})\{(?:admonition|note|tip|hint|important|warning|caution|attention|danger|error"
    r"|seealso|dropdown|margin|sidebar|exercise|solution|prf:\w+)\}",
    re.MULTILINE,
)
_QUOTED_MATH = re.compile(r"\$`([^`\r\n]+)`\$|\{math\}`([^`]{1,2000})`")
_MARKDOWN_HIDDEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?P<tag>code|pre|script|style)\b.*?(?:</(?P=tag)>|\Z)|\]\([^\s()]*\)|https?://[^\s)$]+",
    re.DOTALL,
)
_TEX_HIDDEN = re.compile(
    r"\\iffalse\b.*?(?:\\fi\b|\Z)|\\end\s*\{document\}.*|\\url\{[^}]*\}|(?P<kept>\\.)|%[^\r\n]*", re.DOTALL
)
_QUOTE_MARKS = re.compile(r"^ {0,3}(?:> ?)+", re.MULTILINE)

_EXAMPLE = (
    r"(?:(?:another|a second|second|worked|numerical|un autre|autre|deuxième) )?"
    r"(?:ex[ae]mple|exerci[sc]e|probl[eè]me?|application numérique)\b"
)
_HEADING = re.compile(
    r"(?:(?<=\s)|^)(?P<hashes>#{1,6}) (?=\S)|^(?P<underline>={3,}|-{3,})\s*$|<h(?P<tag>[1-6])\b"
    r"|\\(?P<command>chapter|section|subsection|subsubsection|paragraph)\b"
    rf"|(?P<example>\\(?:begin|end)\s*\{{(?:ex[ae]mple|exerci[sc]e|exo|problem)\w*\*?\}}"
    rf"|(?:==|\*\*|\{{|^ *[*_]?|(?<=[.!?] ))(?=(?i:{_EXAMPLE})))",
    re.MULTILINE,
)
_LEVELS = {"chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4, "paragraph": 5}
EXAMPLE_LEVEL = 9


class Span(NamedTuple):
    """A formula: from its opening delimiter to after its closing one, and what is between them."""

    start: int
    end: int
    inner_start: int
    inner_end: int
    is_display: bool


def visible(document: Document) -> tuple[Document, str]:
    """The document with all its maths between dollars, and its text without code and comments."""
    if document.is_tex:
        return document, _TEX_HIDDEN.sub(
            lambda found: found["kept"] or blank(found[0]), document.without_code
        )
    text = _QUOTED_MATH.sub(_in_dollars, document.text)
    document = replace(document, text=_opened(_opened(text, _MATH_FENCE, "$$"), _PROSE_FENCE, ""))
    text = _MARKDOWN_HIDDEN.sub(lambda found: blank(found[0]), document.without_code)
    return document, _QUOTE_MARKS.sub(lambda found: blank(found[0]), text)


def _in_dollars(found: re.Match[str]) -> str:
    # Plain spaces at the start of a line would make it code.
    return f"${found[1] or found[2]}$".rjust(len(found[0]) - bool(found[1]), "\xa0").ljust(len(found[0]))


def _opened(text: str, opening: re.Pattern[str], mark: str) -> str:
    """Fenced blocks that hold no code, with a mark in place of each fence."""
    changes = {}
    for found in opening.finditer(text):
        closing = re.compile(rf"^[ >]*{re.escape(found['fence'])}\s*?$", re.MULTILINE).search(
            text, found.end(), found.end() + 50_000
        )
        for part in (found, closing) if closing else ():
            changes[part.start()] = (mark + blank(part[0])[len(mark) :], part.end())
    parts, done = [], 0
    for start, (new, end) in sorted(changes.items()):
        if start >= done:
            parts += [text[done:start], new]
            done = end
    return "".join([*parts, text[done:]])


def formulas(text: str, is_tex: bool) -> Iterator[Span]:
    place, unclosed = 0, set()
    while found := _OPENING.search(text, place):
        opening, place = found[0], found.end()
        closing = (
            rf"\end{{{found['name']}}}"
            if found["name"]
            else {"$$": "$$", r"\(": r"\)", r"\[": r"\]"}.get(opening)
        )
        if opening == "$":
            closing, end = "$", _closing_dollar(text, place, is_tex)
        elif closing is None or closing in unclosed:
            continue
        elif (end := text.find(closing, place)) < 0:
            unclosed.add(closing)
        if end < 0:
            continue
        inner = (found.start(), end + len(closing)) if found["name"] else (place, end)
        if wrapped := _WRAPPED.fullmatch(text, *inner):  # as some web pages save it: $\( … \)$
            inner = wrapped.span(1)
        is_display = opening not in ("$", r"\(") or bool(wrapped and r"\[" in wrapped[0][:4])
        yield Span(found.start(), place := end + len(closing), *inner, is_display)


def _closing_dollar(text: str, start: int, is_tex: bool) -> int:
    """Where inline maths ends; or −1, if its dollar sign is a price."""
    depth = 0
    for found in _IN_DOLLARS.finditer(text, start, start + LONGEST_INLINE):
        depth += (found[0] == "{") - (found[0] == "}")
        if found[0][0] == "\n" and not _WRAPPED.match(text[start : start + 2] + r"\)"):
            break
        if found[0] == "$" and depth <= 0:
            content, before, after = (
                text[start : found.start()],
                text[max(start - 3, 0) : start - 1],
                text[found.end() :][:1],
            )
            is_amount = (
                content[:1].isdigit()
                and (after.isdigit() or content[-1].isspace() or content[-1] in "([")
                and "\\" not in content
            )
            follows_amount = before.rstrip()[-1:].isdigit() and not re.match(r"[\w\\{^]", content)
            return -1 if (is_amount or follows_amount) and not is_tex else found.start()
    return -1


def headings(prose: str, is_tex: bool) -> Iterator[tuple[int, int]]:
    """Where each section or example begins, with its level."""
    for found in _HEADING.finditer(prose):
        if found["command"] or found["example"] is not None:
            yield found.start(), _LEVELS.get(found["command"], EXAMPLE_LEVEL)
        elif not is_tex:
            yield (
                found.start(),
                len(found["hashes"] or "") or int(found["tag"] or 0) or 1 + (found["underline"][0] == "-"),
            )
