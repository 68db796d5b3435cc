"""Walking through TeX: its formulas, headings, groups and inputs."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress

from derive.files.documents import Document
from derive.proofreading.source import formulas, headings
from derive.proofreading.source.definitions import DEFINERS
from derive.proofreading.source.expansion import PACKAGE_MACROS, Expander, define
from derive.proofreading.source.macros import ENVIRONMENTS, SECTIONS, Macros
from derive.proofreading.source.passages import Maths, Place
from derive.proofreading.source.project import Request
from derive.proofreading.source.scanner import MARK, Exhausted, Token, Unfinished, spelt
from derive.proofreading.source.transcript import Transcript

OPENINGS = frozenset([*formulas.CLOSINGS, *(rf"\begin{{{name}}}" for name in ENVIRONMENTS)])
_INPUTS = r"\input \include \subfile \subfileinclude \InputIfFileExists".split()
_IMPORTS = r"\import \subimport \inputfrom \subinputfrom \includefrom \subincludefrom".split()
_PACKAGES = {
    r"\usepackage": ".sty",
    r"\RequirePackage": ".sty",
    r"\documentclass": ".cls",
    r"\LoadClass": ".cls",
}
# These do something that outlasts them.
EFFECTS = frozenset([*DEFINERS, *_INPUTS, *_IMPORTS, *_PACKAGES])
_COMMAND = re.compile(r"\\(?:begin|end)\{[\w*]+\}|\\[A-Za-z@]+|>>=")
_DECIDING = re.compile(r"\\(if(?!f$).*|else|fi|endinput|end\{document\})|>>=")
_INSTALLED = frozenset("glyphtounicode xy xypic epsf pictex amssym amssym.def psfig pdfcolor".split())
_ENVIRONMENT = re.compile(r"\0?\\(begin|end)\{(.*)\}")

Follow = Callable[[Place, Request], bool]  # reads another file, and says whether it is there


def leads_to(name: str, commands: frozenset[str], macros: Macros) -> bool:
    return name in commands or any(not commands.isdisjoint(each.body) for each in macros.reached(name))


def next_effect(text: str, start: int, macros: Macros) -> int | None:
    """Where the next command stands that could define a macro, or decide whether one is defined."""
    harmless = set[str]()
    for found in _COMMAND.finditer(text, start):
        if (name := found[0]) not in harmless:
            if _DECIDING.fullmatch(name) or leads_to(name, EFFECTS, macros):
                return found.start()
            harmless.add(name)
    return None


def _last_balanced(text: str, start: int, end: int) -> int:
    """The end of the last paragraph in this stretch after which all that it opened is closed."""
    found, depth = start, 0
    for gap in re.compile(r"\n[ \t\r]*\n").finditer(text, start, end):
        part, start = re.sub(r"\\[\\{}%]|%.*", "", text[start : gap.start()]), gap.start()
        depth += part.count("{") + part.count(r"\begin") - part.count("}") - part.count(r"\end")
        found = found if depth else start
    return found


class Walk:
    def __init__(self, document: Document, transcript: Transcript, follow: Follow) -> None:
        self.document, self.transcript, self.follow = document, transcript, follow
        self.macros = transcript.macros
        self.expander = Expander(document.text, self.macros, self._direct)
        self._seen: set[tuple[int, object]] = set()

    def run(self) -> None:
        level, expander, effect = self.macros.level, self.expander, -1
        while self.step():
            # If only its macros are wanted, most of a chapter can be passed over.
            may_skip = self.transcript.is_silent and expander.position > effect and not expander.pending
            if may_skip and not self.macros.has_locals_above(level):
                if (found := next_effect(expander.text, expander.position, self.macros)) is None:
                    break
                expander.position = _last_balanced(expander.text, expander.position, effect := found)
        self.macros.leave_to(level)

    def obey_at(self, start: int) -> int:
        """Deal with one command in the midst of Markdown, and say where it ends."""
        expander = self.expander
        expander.position, expander.pending = start, []
        self.step(is_once=True)
        while any(token.depth for token in expander.pending[-1:]):
            self.step(is_once=True)
        return expander.pending[-1].start if expander.pending else expander.position

    def step(self, is_once: bool = False) -> bool:
        """Deal with the next token, if there is one."""
        try:
            token = self.expander.next(is_once=is_once)
            if token and token.text[0] not in "\\${}\0":
                self.transcript.prose(token.text)
            elif token:
                with suppress(Unfinished):
                    self._obey(token)
        except Exhausted:
            raise too_much(self.document, self.expander.position) from None
        return token is not None

    def _obey(self, token: Token) -> None:
        name, expander = token.text, self.expander
        if name in OPENINGS:
            self._formula(token)
        elif name in (r"\end{document}", r"\endinput"):
            # The rest of the line of \endinput is still read.
            rest = re.match(r"[^\r\n]*", expander.text[token.end :] if name == r"\endinput" else "")
            expander.text = expander.text[: token.end + len(rest[0] if rest else "")]
        elif name != r"\begin{document}" and (found := _ENVIRONMENT.fullmatch(name)):
            self._environment(found[2], found[1] == "begin")
        elif name in SECTIONS:
            self._section(SECTIONS[name])
        elif name == r"\frame":
            self.transcript.add(headings.FRAME)
        elif name in EFFECTS:
            self._input(token)
        elif name == r"\IfFileExists":
            request = Request(self._argument(), name, (".tex", ""), is_required=False, is_read=False)
            first, second = expander.argument(), expander.argument()
            expander.put_back(first if self.follow(Place(self.document, token.start), request) else second)
        elif name[0] != MARK:
            self.transcript.prose(name)
            if name in ("{", r"\begingroup", r"\bgroup"):
                self.macros.level += 1
            elif name in ("}", r"\endgroup", r"\egroup"):
                self.macros.leave_to(self.macros.level - 1)

    def _direct(self, token: Token) -> None:
        self.transcript.direct(Place(self.document, token.start), token.text[1:], self.expander.is_maths)

    def _formula(self, opening: Token) -> None:
        if opening.text == "$" and (second := self.expander.take()):
            if second.text == "$":
                opening = opening._replace(text="$$")
            else:
                self.expander.put_back([second])
        source, end = formulas.opened_by(opening, self.expander)
        # A macro may typeset its argument twice.
        key = (opening.start, source.text if isinstance(source, tuple) else None)
        if key not in self._seen:
            self._seen.add(key)
            is_display = opening.text not in formulas.INLINE
            self.transcript.add(Maths(Place(self.document, opening.start), end, source, is_display))

    def _environment(self, name: str, is_beginning: bool) -> None:
        title = self.macros.titles.get(name)
        heading = (title and headings.titled(title)) or headings.named(name)
        if is_beginning:
            self.macros.level += 1
            self.transcript.add(heading)
        else:
            self.macros.leave_to(self.macros.level - 1)
            self.transcript.add(headings.END if heading and heading != headings.FRAME else None)
        self.transcript.prose(rf"\{'begin' if is_beginning else 'end'}{{{name}}}")

    def _section(self, level: int) -> None:
        self.expander.skip("*")
        self.expander.optional()
        title = self.expander.argument()
        self.transcript.section(level, spelt(title))
        self.expander.put_back([*title, Token("\n\n", 0, 0, 1)])

    def _argument(self) -> str:
        return spelt(self.expander.written_out(self.expander.argument())).strip('"')

    def _input(self, token: Token) -> None:
        name, expander, place = token.text, self.expander, Place(self.document, token.start)
        if name in _PACKAGES:
            expander.optional()
            for package in self._argument().split(","):
                define(PACKAGE_MACROS.get(package.strip(), ""), expander.macros)
                self.follow(place, Request(package.strip(), name, (_PACKAGES[name],), is_required=False))
            return
        expander.skip("*")
        folder = self._argument() if name in _IMPORTS else None
        if expander.peek() == "{":
            file = self._argument()
        else:
            file = expander.word().text
            while (letter := expander.single()) and re.fullmatch(r"[\w./-]", letter.text):
                file += letter.text
            expander.put_back([letter] if letter else [])
        command = name + "".join(f"{{{each}}}" for each in (folder, file) if each is not None)
        is_required = file not in _INSTALLED and name != r"\InputIfFileExists"
        self.follow(place, Request(file, command, (".tex", ""), is_required, folder=folder, is_tex=True))


def too_much(document: Document, offset: int) -> Exception:
    return document.error(
        offset, "its macros expand to too much text, or too many of its braces are never closed"
    )
