"""Walking through Markdown. Its blocks are markdown-it's, but none of its rules holds inside a formula."""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import TYPE_CHECKING

from derive.files.documents import CODE_SPAN, Document, blank
from derive.proofreading.source import formulas, headings, tex
from derive.proofreading.source.blocks import FRONT_MATTER, blocks
from derive.proofreading.source.expansion import Expander
from derive.proofreading.source.passages import Heading, Maths, Place
from derive.proofreading.source.project import Request
from derive.proofreading.source.scanner import INLINE_CODE, MATHJAX, Exhausted, Token
from derive.proofreading.source.transcript import Transcript

if TYPE_CHECKING:
    from markdown_it.token import Token as Block

LONGEST_INLINE = 20_000
_INCLUDE = re.compile(
    r"\{\{< *include +[\"']?(?P<quarto>[^\"'<>\r\n]{1,300}?)[\"']? *>\}\}"
    r"|\{%-? *include(?:_relative +(?P<relative>[\w./-]+)| +(?P<jekyll>[\w./-]+))(?: *-?%\})?"
    r"|--8<-- +\"(?P<snippet>[^\":\r\n]{1,300})\""
)
_FENCED_INCLUDE = re.compile(r"\{include\} *(\S+)|\{r\b.*\bchild *= *[\"']([^\"']+)")
_INLINE = re.compile(
    r"(?=[$`\\<{\]h%-])(?:"
    r"(?P<quoted>\$`(?!r |\{)[^`\r\n]+`\$|\{math\}`[^`]{1,2000}`)"
    r"|(?P<opening>\$\$?|\{\$\$\}|\\\\?[(\[]|\{%-? *(?:math|m|katex[ a-z]*?|latex) *-?%\})"
    r"|(?P<command>\\begin *\{[\w*]+\}|\\[A-Za-z]+)|(?P<escaped>\\.)"
    r"|(?P<comment><!--|(?<![^\r\n])%[^\r\n]*)"
    rf"|(?P<include>{_INCLUDE.pattern})|(?P<heading><h[1-6]\b)"
    r"|<(?P<tag>code|pre|script|style)(?=[\s>])|\{%-? *(?P<liquid>comment|highlight)\b"
    rf"|(?P<code>{CODE_SPAN}|https?://[^\s)$]+)"
    r"|\](?P<target>\([^\s()]{0,2000}\)))",
    re.DOTALL,
)
_DIRECTION = re.compile(r"(?:<!--|%+)\s*derive\s*:(.*?)(?:-->)?", re.IGNORECASE | re.DOTALL)
_IN_DOLLARS = re.compile(rf"{INLINE_CODE}|\\.|[{{}}$`]|\n[ \t\r>]*\n", re.DOTALL)
_WRAPPED = re.compile(r"\s*\\[(\[](.*)\\[)\]]\s*", re.DOTALL)
_CONTAINERS = re.compile(r"(?:[ \t>]|[-+*] |\d{1,9}[.)] ){0,100}")
_OPTIONS = re.compile(r"(?:[ \t>]*:[\w-]+:[^\r\n]*\s*?\n|\s*---\s*?\n(?:.*\n)*?\s*---\s*?\n)*")
_LABEL = re.compile(r"\s*(?:\{[#:][^}]*\}|\([\w:.-]+\)|<[^>]*>?|:\w+:`.*)")
_ESCAPES = {"\\\\\\\\": "\\\\", "\\\\": "\\", r"\_": "_", r"\*": "*", "&lt;": "<", "&gt;": ">", "&amp;": "&"}
_ESCAPED = re.compile("|".join(map(re.escape, _ESCAPES)))
# Elsewhere \_ is only Markdown's, for a subscript, where it is outside a name.
_ALWAYS_ESCAPED = re.compile(
    r"\\(?:text\w*|math(?:rm|tt|sf|it)|operatorname|mbox)\{[^{}]{0,200}\}|\\.|&\w{2,3};"
)


class Walk:
    def __init__(self, document: Document, transcript: Transcript, follow: tex.Follow) -> None:
        self.document, self.transcript, self.follow = document, transcript, follow
        self.macros, self.text = transcript.macros, document.text
        self.position = 0
        self._tex = tex.Walk(document, transcript, follow)
        self._directives: list[Heading | None] = []
        self._walls: list[int] = []  # where the blocks begin that no formula can run into
        self._closings: dict[str, tuple[int, int]] = {}  # the next of each, so that it is sought once

    def run(self) -> None:
        text = self.text
        if self.transcript.is_silent and not (
            re.search("include|child|8<", text) or tex.next_effect(text, 0, self.macros) is not None
        ):
            return
        if front := FRONT_MATTER.match(text):
            text, self.position = blank(front[0]) + text[front.end() :], front.end()
        found, events = blocks(text), []
        for number, block in enumerate(found):
            if block.map and block.type in ("fence", "code_block", "enter", "leave", "heading_open"):
                is_underlined = block.markup in ("=", "-")
                start = self.document.offset_of_line(block.map[1] if is_underlined else block.map[0] + 1)
                events.append((start, block, found[number + 1].content if block.nesting else ""))
                if block.type == "fence" or block.markup.startswith(("#", "`", ":")):
                    self._walls.append(start)
        self._walls.append(len(text))
        try:
            for start, block, title in events:
                self._prose_until(start)
                if self.position <= start or block.type in ("enter", "leave"):
                    self._block(block, start, title)
            self._prose_until(len(text))
        except Exhausted:
            raise tex.too_much(self.document, self.position) from None

    # Blocks

    def _block(self, block: Block, start: int, title: str) -> None:
        first, after = block.map or (0, 0)
        if block.type == "heading_open":
            self.transcript.section(int(block.tag[1]), title)
            return
        if block.type == "enter":
            names = re.findall(r"(?:^|[{.#])([\w:]+)", block.info[:200])
            kinds = (*map(headings.named, names), headings.titled(block.info.partition("}")[2]))
            self._directives.append(next(filter(None, kinds), None))
            self.transcript.add(self._directives[-1])
        elif block.type == "leave":
            self.transcript.add(headings.END if self._directives and self._directives.pop() else None)
        elif re.match(r"\s*(math\s*$|\{math\})", block.info):
            self._fenced(block, start, first + 2)
        elif found := _FENCED_INCLUDE.match(block.info[:1000]):
            self.follow(Place(self.document, start), Request(found[1] or found[2], block.info.strip()))
        self.transcript.prose("\n")
        if block.type != "enter" or "$" not in block.info:  # a title may hold maths
            self.position = max(self.position, self.document.offset_of_line(after + 1))

    def _fenced(self, block: Block, opening: int, line: int) -> None:
        start, end = (self.document.offset_of_line(line + each) for each in (0, block.content.count("\n")))
        if block.info.strip() == "math":
            return self._formula(opening, end, start, end, True)
        argument, is_skipped = self.text.index("{math}", opening) + len("{math}"), self.transcript.is_skipping
        self._formula(opening, start, argument, start, True)
        options = _OPTIONS.match(self.text, start, end)
        start, depth = options.end() if options else start, 0
        # In MyST a blank line parts two equations, unless it is inside something.
        for found in re.compile(r"\\begin|\\end|\\.|[{}]|(\n[ \t\r>]*\n|\Z)").finditer(self.text, start, end):
            depth += (found[0] in (r"\begin", "{")) - (found[0] in (r"\end", "}"))
            if found[1] == "" or (found[1] and depth <= 0):
                self.transcript.is_skipping |= is_skipped
                self._formula(start, found.start(), start, found.start(), True)
                start = found.end()
        self.transcript.is_skipping = False
        return None

    # Within a line

    def _prose_until(self, limit: int) -> None:
        while self.position < limit:
            found = _INLINE.search(self.text, self.position, limit)
            prose = self.text[self.position : found.start() if found else limit]
            self.transcript.prose(re.sub(r"(?<=\n)[ \t]*>[ >]*", "", prose) if ">" in prose else prose)
            self.position = found.end() if found else limit
            if found and not self._inline(found):
                self.transcript.prose(found[0])

    def _inline(self, found: re.Match[str]) -> bool:
        """Deal with something that is not prose, if it is not."""
        kind, text, (start, end) = found.lastgroup, found[0], found.span()
        if kind in ("tag", "liquid") or text == "<!--":
            closings = {"tag": f"</{found['tag']}>", "liquid": rf"\{{%-? *end{found['liquid']} *-?%\}}"}
            self.position = end = max(self._next(closings.get(kind or "", "-->"), end)[1], end)
            text = self.text[start:end]
        if kind == "quoted":
            self._formula(start, end, start + text.index("`") + 1, start + text.rindex("`"), False)
        elif kind == "opening" or text in tex.OPENINGS:
            return self._delimited(text, start, end)
        elif kind == "command":
            return self._command(text, start)
        elif kind == "comment" and (said := _DIRECTION.fullmatch(text)):
            is_ahead = bool(re.match(r"[^\w\r\n]*?(\$|\\[(\[]|\\begin)", self.text[end : end + 100]))
            self.transcript.direct(Place(self.document, start), said[1], is_ahead)
        elif kind == "include":
            self._include(found, start)
        elif kind == "heading":
            self.transcript.section(int(text[2]), self.text[end : end + 200].partition(">")[2])
        elif kind == "target":
            self.transcript.prose("]")
        return kind not in ("escaped", "heading")

    def _command(self, name: str, start: int) -> bool:
        """Pandoc takes definitions and inputs from the prose, and macros that open a formula."""
        is_wrapper = self.macros.meanings.get(name) and tex.leads_to(name, tex.OPENINGS - {"$"}, self.macros)
        if not (name in tex.EFFECTS or is_wrapper):
            if environment := re.fullmatch(r"\\begin\{(.*)\}", name):
                self.transcript.add(headings.named(environment[1]))
            return False
        self.position = max(self._tex.obey_at(start), self.position)
        return True

    def _include(self, found: re.Match[str], start: int) -> None:
        name = found["quarto"] or found["relative"] or found["snippet"] or f"_includes/{found['jekyll']}"
        # Jekyll's may come from a theme that is installed elsewhere.
        self.follow(Place(self.document, start), Request(name, found[0], is_required=not found["jekyll"]))

    def _delimited(self, opening: str, start: int, inner: int) -> bool:
        wall = self._walls[min(bisect_right(self._walls, start), len(self._walls) - 1)]
        if opening == "$":
            end = _closing_dollar(self.text, inner, wall)
            after = end + 1
        else:
            end, after = self._next(_closing(opening), inner)
        is_inline = opening in formulas.INLINE or opening == r"\\(" or bool(re.fullmatch(r"\W+m\W+", opening))
        if not 0 <= end < wall or (is_inline and end - inner > LONGEST_INLINE):
            return False
        if opening.startswith(r"\begin"):
            inner, end = start, after
        elif wrapped := _WRAPPED.fullmatch(self.text, inner, end):  # as some web pages save it: $\( … \)$
            (inner, end), is_inline = wrapped.span(1), self.text[wrapped.start(1) - 1] == "("
        elif opening in ("$$", "{$$}"):
            is_inline = self._is_within_prose(start, after)
        self.position = after
        self._formula(start, after, inner, end, not is_inline, is_escaped=opening.startswith("\\\\"))
        return True

    def _next(self, pattern: str, start: int) -> tuple[int, int]:
        if 0 <= self._closings.get(pattern, (0, 0))[0] < start:
            found = re.compile(pattern).search(self.text, start)
            self._closings[pattern] = found.span() if found else (-1, -1)
        return self._closings[pattern]

    def _is_within_prose(self, start: int, end: int) -> bool:
        """Jekyll's kramdown writes inline maths between double dollars too."""
        if self.document.path.suffix.lower() not in (".md", ".markdown") or "\n" in self.text[start:end]:
            return False
        before = self.text[max(self.document.start_of_line(start), start - 200) : start]
        after = self.text[end : end + 200].partition("\n")[0]
        return bool(re.search(r"[^\W\d_]|[|$]", _LABEL.sub("", before) + _LABEL.sub("", after)))

    def _formula(
        self, start: int, end: int, first: int, last: int, is_display: bool, is_escaped: bool = False
    ) -> None:
        """It runs from `start` to `end`, and its text from `first` to `last`."""
        text = self.text[first:last]
        containers = _CONTAINERS.match(self.text, self.document.start_of_line(start))
        if quotes := containers[0].count(">") if containers else 0:
            marks = (
                rf"(?:(?<=\n){'|^' * (self.document.start_of_line(first) == first)})(?:[ \t]*>){{1,{quotes}}}"
            )
            text = re.sub(marks, lambda found: blank(found[0]), text)
        for found in _INCLUDE.finditer(text):  # of macros
            self._include(found, first + found.start())
        text = _INCLUDE.sub(lambda found: blank(found[0]), text)
        text = (_ESCAPED if is_escaped else _ALWAYS_ESCAPED).sub(
            lambda found: _plain(found[0], is_escaped), text
        )
        source = formulas.whole(Expander(text, self.macros, self._direct, first, MATHJAX))
        self.transcript.add(Maths(Place(self.document, start), end, source, is_display))

    def _direct(self, token: Token) -> None:
        self.transcript.direct(Place(self.document, token.start), token.text[1:], is_ahead=True)


def _closing(opening: str) -> str:
    if opening == "{$$}":  # Leanpub's
        return re.escape("{/$$}")
    if opening[0] == "{":
        return r"\{%-? *(?:end(?:math|m|katex|latex)|em) *-?%\}"
    return re.escape(opening.replace("begin", "end", 1).replace("(", ")").replace("[", "]"))


def _plain(text: str, is_escaped: bool) -> str:
    """Without Markdown's escape. The scanner passes over the padding, which keeps every offset."""
    return text if text == "\\\\" and not is_escaped else _ESCAPES.get(text, text).rjust(len(text), "\0")


def _closing_dollar(text: str, start: int, wall: int) -> int:
    """Where inline maths ends; or −1, if its dollar sign is a price or is never closed."""
    depth, is_wrapped = 0, text.startswith((r"\(", r"\["), start)
    for found in _IN_DOLLARS.finditer(text, start, min(start + LONGEST_INLINE, wall)):
        depth += (found[0] == "{") - (found[0] == "}")
        if (found[0][0] == "\n" and not is_wrapped) or (found[0] == "`" and depth <= 0) or depth > 50:
            break
        if found[0] == "$" and depth <= 0:
            content, after = text[start : found.start()], text[found.end() : found.end() + 1]
            is_amount = (
                content[:1].isdigit()
                and (after.isdigit() or content[-1].isspace() or content[-1] in "([")
                and "\\" not in content
            )
            before = text[max(start - 3, 0) : start - 1]
            follows_amount = before.rstrip()[-1:].isdigit() and not re.match(r"[\w\\{^]", content)
            opens_display = after == "$" and content[-1:].isspace()
            return -1 if is_amount or follows_amount or opens_display else found.start()
    return -1
