"""An author's own commands: what each takes and gives, and the table that holds them for as long as their group."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from derive.proofreading.source.scanner import Allowance, Scanner, Token
from derive.reading.syntax import vocabulary as known

SECTIONS = {r"\chapter": 1, r"\section": 2, r"\subsection": 3, r"\subsubsection": 4, r"\paragraph": 5}
ENVIRONMENTS = frozenset(
    name + star
    for name in """equation align aligned alignat flalign eqnarray gather gathered multline split
    displaymath math dmath""".split()
    for star in ("", "*")
)
NO_VALUE, TRUE, FALSE = r"\NoValue", r"\BooleanTrue", r"\BooleanFalse"
_PROGRAMMING = re.compile(
    r"\\(?:\w*@.*|if(?:x|num|dim|case|cat|odd|thenelse|strempty|blank|strequal)?|csname|expandafter|futurelet"
    r"|after(?:group|assignment)|[be]group|catcode|mathcode|mathchar|mathpalette|mathaccent|setbox|sbox|ooalign"
    r"|[hv]align|vcenter|vbox|[rl]lap|(?:raise|scale|rotate|reflect|resize)box|tikz|loop|foreach|the|numexpr)"
)
# Whatever a project makes of these, it only changes their look.
_FIXED = frozenset(
    [
        *r"\left \right \begin \end \\ \label \item \frame \input \include \text \par \csname".split(),
        *SECTIONS,
        *(rf"\{side}{{{name}}}" for side in ("begin", "end") for name in ENVIRONMENTS | known.MATRICES),
    ]
)
_STANDARD = frozenset(
    [
        *known.STYLES,
        *known.ACCENTS,
        *known.FRACTIONS,
        *known.SYMBOLS,
        *known.RELATIONS,
        *known.OPERATORS,
        r"\sqrt",
    ]
)


class Parameter(NamedTuple):
    """With an opening it is optional, and with nothing else it is a flag, as a star is."""

    opening: str = ""
    closing: tuple[str, ...] = ()
    default: tuple[str, ...] = (NO_VALUE,)
    is_numbered: bool = True

    def read(self, scanner: Scanner, use: Token) -> list[Token]:
        if not self.opening:
            return scanner.until(*self.closing) if self.closing else scanner.argument()
        is_present = scanner.skip(self.opening)
        if is_present and self.closing:
            return scanner.until(*self.closing)
        return placed(self.default if self.closing else [TRUE if is_present else FALSE], use)


@dataclass(frozen=True)
class Macro:
    body: tuple[str, ...]
    parameters: Sequence[Parameter] = ()

    @cached_property
    def commands(self) -> frozenset[str]:
        return frozenset(text for text in self.body if text[0] == "\\")

    @cached_property
    def programming(self) -> list[str]:
        return [name for name in self.commands if _PROGRAMMING.fullmatch(name)]

    def called(self, scanner: Scanner, use: Token) -> list[Token]:
        """The body, with the arguments that come next."""
        given = [(each, each.read(scanner, use)) for each in self.parameters]
        numbered = [tokens for each, tokens in given if each.is_numbered]
        arguments = {f"#{number}": tokens for number, tokens in enumerate(numbered, 1)}
        end = max([use.end, *(tokens[-1].end + 1 for tokens in numbered if tokens and not tokens[-1].depth)])
        found: list[Token] = []
        for text in self.body:
            if text in arguments:
                found += arguments[text]
            else:
                found.append(Token("#" if text == "##" else text, use.start, end, use.depth + 1))
            if len(found) > scanner.allowance.limit:
                break  # putting it back will refuse it
        return found


def placed(texts: Iterable[str], use: Token) -> list[Token]:
    return [Token(text, use.start, use.end, use.depth + 1) for text in texts]


Meaning = Macro | str | None  # a name stands for what TeX itself means by it, as after \let


@dataclass
class Macros:
    meanings: dict[str, Meaning] = field(default_factory=dict)
    is_scoped: bool = True  # MathJax has no groups
    titles: dict[str, str] = field(default_factory=dict)  # of the environments that \newtheorem made
    allowance: Allowance = field(default_factory=Allowance)
    level: int = 0
    _saved: list[tuple[int, str, Meaning, bool]] = field(default_factory=list)
    _global: set[str] = field(default_factory=set)

    def define(self, name: str, meaning: Meaning, is_global: bool = False) -> None:
        if name in _FIXED or not name.startswith("\\"):
            return
        if is_global or not self.is_scoped:
            self._global.add(name)
        else:
            self._saved.append((self.level, name, self.meanings.get(name), name in self._global))
            self._global.discard(name)
        self.meanings[name] = meaning

    def leave_to(self, level: int) -> None:
        """End the groups above this level, and their definitions with them."""
        self.level = max(level, 0)
        while self._saved and self._saved[-1][0] > self.level:
            _, name, meaning, was_global = self._saved.pop()
            if name not in self._global:
                self.meanings[name] = meaning
                self._global.update([name] * was_global)

    def has_locals_above(self, level: int) -> bool:
        return bool(self._saved) and self._saved[-1][0] > level

    def reached(self, name: str) -> Iterator[Macro]:
        """The macro of this name, and those that it uses, however indirectly."""
        seen, names = {name}, [name]
        while names and len(seen) < 200:
            if isinstance(macro := self.meanings.get(names.pop()), Macro):
                yield macro
                names += macro.commands - seen
                seen |= macro.commands

    def can_run(self, name: str, macro: Macro) -> bool:
        """If not, the command stays: a standard one keeps its meaning, and any other is unknown."""
        macros = self.reached(name) if name in _STANDARD else (macro,)
        return all(self.meanings.get(command) for each in macros for command in each.programming)
