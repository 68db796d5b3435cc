"""Running TeX as far as formulas need it: macros are written out, definitions are made, and branches are chosen."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache

from derive.proofreading.source.definitions import DEFINERS, VERBATIM
from derive.proofreading.source.macros import NO_VALUE, TRUE, Macro, Macros, placed
from derive.proofreading.source.scanner import MARK, TEX, Scanner, Token, Unfinished, spelt, texts
from derive.reading.errors import BadSyntax
from derive.reading.syntax.tokens import DEEPEST, LONGEST

# What packages define, as far as it bears on what a formula says.
_PRELUDE = r"""
\def\xspace{} \def\protect{} \def\relax{} \def\long{} \def\protected{} \def\ignorespaces{}
\def\ensuremath#1{\ifmmode#1\else${}#1$\fi} \def\mathchoice#1#2#3#4{#1} \def\texorpdfstring#1#2{#1}
\def\AtBeginDocument#1{#1} \let\mleft\left \let\mright\right
\def\IfValueTF#1#2#3{\IfNoValueTF{#1}{#3}{#2}} \def\IfValueT#1#2{\IfNoValueTF{#1}{}{#2}}
\def\IfNoValueT#1#2{\IfNoValueTF{#1}{#2}{}} \def\IfNoValueF#1#2{\IfNoValueTF{#1}{}{#2}}
\def\IfBooleanT#1#2{\IfBooleanTF{#1}{#2}{}} \def\IfBooleanF#1#2{\IfBooleanTF{#1}{}{#2}}
\NewDocumentCommand\pause{o}{} \NewDocumentCommand\onslide{s t+ d<> G{}}{#4}
\NewDocumentCommand\uncover{d<> m}{#2} \let\visible\uncover \let\action\uncover \let\alert\uncover
\NewDocumentCommand\alt{D<>{1} m m}{\only<#1>{#2}\only<!#1>{#3}}
\def\addtocounter#1#2{} \def\setcounter#1#2{} \def\stepcounter#1{}
\NewDocumentCommand\xrightarrow{o m}{\overset{#2}{\longrightarrow}}
\def\equation{\begin{equation}} \def\endequation{\end{equation}}
\def\align{\begin{align}} \def\endalign{\end{align}}
\newenvironment{IEEEeqnarray}[2][]{\begin{eqnarray}}{\end{eqnarray}}
\newenvironment{IEEEeqnarray*}[2][]{\begin{eqnarray*}}{\end{eqnarray*}}
\def\IEEEnonumber{\nonumber} \NewDocumentCommand\IEEEyesnumber{s}{} \let\IEEEyessubnumber\IEEEyesnumber
\newenvironment{empheq}[2][]{\begin{align}}{\end{align}}
"""
# Their short names are free for an author's own use unless the package is loaded.
PACKAGE_MACROS = {
    "physics": r"""\def\physicsrate#1#2#3#4{\IfNoValueTF{#4}{\frac{#1#2}{#1{#3}#2}}{\frac{#1#2#3}{#1{#4}#2}}}
        \NewDocumentCommand\dv{s o m g}{\IfNoValueTF{#2}{\physicsrate d{}{#3}{#4}}{\physicsrate d{^{#2}}{#3}{#4}}}
        \NewDocumentCommand\pdv{s o m g g}{\IfNoValueTF{#5}{\IfNoValueTF{#2}{\physicsrate\partial{}{#3}{#4}}%
            {\physicsrate\partial{^{#2}}{#3}{#4}}}{\frac{\partial^2 #3}{\partial #4 \partial #5}}}
        \def\grad{\nabla} \def\vb{\mathbf}""",
    "commath": r"""\NewDocumentCommand\od{o m m}{\IfNoValueTF{#1}{\frac{d #2}{d #3}}{\frac{d^{#1} #2}{d{#3}^{#1}}}}
        \NewDocumentCommand\pd{o m m}{\IfNoValueTF{#1}{\frac{\partial #2}{\partial #3}}%
            {\frac{\partial^{#1} #2}{\partial{#3}^{#1}}}}
        \NewDocumentCommand\del{o m}{\left(#2\right)} \NewDocumentCommand\sbr{o m}{\left[#2\right]}""",
}
_HIDDEN = """verbatim verbatim* Verbatim Verbatim* BVerbatim lstlisting minted comment alltt filecontents
filecontents* Sinput Soutput Scode pycode luacode"""
_CONDITIONAL = re.compile(r"\\if(?!f$|thenelse$)[A-Za-z@]*")
_CHOICES: dict[str, Callable[[str, Macros], bool]] = {
    r"\IfNoValueTF": lambda text, macros: text == NO_VALUE,
    r"\IfBooleanTF": lambda text, macros: text == TRUE,
    r"\@ifundefined": lambda text, macros: not macros.meanings.get("\\" + text),
    r"\ifdef": lambda text, macros: bool(macros.meanings.get(text)),
    r"\ifundef": lambda text, macros: not macros.meanings.get(text),
}
_UNDECIDED = frozenset(r"\ifthenelse \iftoggle \ifbool \@ifpackageloaded \@ifclassloaded".split())
OVERLAY = MARK + "<"  # then the slides on which what follows is shown; alone, it ends that


def fresh_macros(is_scoped: bool) -> Macros:
    return Macros(dict(_prelude().meanings), is_scoped)


@cache
def _prelude() -> Macros:
    macros = Macros({rf"\begin{{{name}}}": VERBATIM for name in _HIDDEN.split()})
    define(_PRELUDE, macros)
    return macros


def define(definitions: str, macros: Macros) -> None:
    list(iter(Expander(definitions, macros).next, None))


class Expander(Scanner):
    def __init__(
        self,
        text: str,
        macros: Macros,
        direct: Callable[[Token], None] = lambda token: None,
        offset: int = 0,
        pattern: re.Pattern[str] = TEX,
    ) -> None:
        """`direct` is handed each comment that is meant for us."""
        super().__init__(text, macros.allowance, offset, pattern)
        self.macros, self.direct = macros, direct
        self.is_maths = False
        self.problem: BadSyntax | None = None
        self._branches: list[bool] = []  # whether each open conditional was decided
        self._furthest, self._ceiling = -1, 0  # the last use of a macro in the text, and what it may spend

    def next(self, is_argument: bool = False, is_once: bool = False) -> Token | None:
        """The next token that is typeset; or none, if only one may be taken and it is not.

        Where it is an argument, all that a macro gives is one group.
        """
        is_global = False
        while token := self.take():
            if token.text[0] == "%":
                self.direct(token)
                continue
            if token.text[0] != "\\":
                return token
            try:
                if token.text in (r"\begin", r"\end"):
                    token = self._with_name(token)
                meaning = self.macros.meanings.get(token.text)
                if isinstance(meaning, Macro):
                    if not self._expand(meaning, token, is_argument):
                        return token
                elif meaning == VERBATIM:
                    self.pass_over(token.text.replace("begin", "end", 1))
                elif token.text == r"\global":
                    is_global = True
                elif self._run(token := placed([meaning], token)[0] if meaning else token, is_global):
                    is_global = False
                else:
                    return token
            except Unfinished:
                self._fail(f"an argument of {token.text} is missing or never closed", token)
            if is_once:
                break
        return None

    def written_out(self, tokens: list[Token]) -> list[Token]:
        inner = Expander("", self.macros)
        inner.put_back(tokens)
        inner._furthest, inner._ceiling = self._furthest, self.allowance.spent + 5 * LONGEST
        return list(iter(inner.next, None))

    def _with_name(self, token: Token) -> Token:
        name = self.argument()
        return Token(f"{token.text}{{{spelt(name)}}}", token.start, (name or [token])[-1].end + 1, 1)

    def _fail(self, message: str, token: Token) -> None:
        self.problem = self.problem or BadSyntax(message, token.start)

    def _expand(self, macro: Macro, use: Token, is_argument: bool) -> bool:
        if not self.macros.can_run(use.text, macro):
            return False
        if use.start > self._furthest:
            self._furthest, self._ceiling = use.start, self.allowance.spent + 5 * LONGEST
        if use.depth > DEEPEST:
            self._fail(f"the macro {use.text} is recursive", use)
            self._ceiling = 0
        if self.allowance.spent > self._ceiling:
            self._fail(f"its macros expand to more than {LONGEST:,} characters", use)
            return False
        body = macro.called(self, use)
        if is_argument and (len(body) > 1 or (body and len(body[0].text) > 1 and body[0].text[0] != "\\")):
            body = [*placed("{", use), *body, *placed("}", use)]
        self.put_back(body)
        return True

    def _run(self, token: Token, is_global: bool) -> bool:
        """Obey one of TeX's own commands, if it is one that typesets nothing."""
        name = token.text
        if name in DEFINERS:
            self._define(token, is_global or name in (r"\gdef", r"\xdef"))
        elif name in _CHOICES:
            test, first, second = self.argument(), self.argument(), self.argument()
            self.put_back(first if _CHOICES[name](spelt(test), self.macros) else second)
        elif name in _UNDECIDED and not self.is_maths:  # their braces are no groups
            _, first, second = self.argument(), self.argument(), self.argument()
            self.put_back([*first, *second])
        elif name == r"\only":
            slides, content = spelt(self.optional("<", ">")) or "1-", self.argument()
            self.put_back([*placed([OVERLAY + slides], token), *content, *placed([OVERLAY], token)])
        elif name in (r"\else", r"\fi") and self._branches:
            is_decided = self._branches[-1]
            if name == r"\fi" or is_decided:
                self._branches.pop()
            if name == r"\else" and is_decided:
                self._skip_branch(r"\fi")
            return is_decided
        elif name.startswith(r"\if") and self._is_conditional(name):
            # Both branches of what cannot be decided are read. In a formula, it stays as an unknown command.
            holds = self._holds(name)
            if holds is not False or self._skip_branch(r"\else", r"\fi") == r"\else":
                self._branches.append(holds is not None)
            return holds is not None
        else:
            return False
        return True

    def _define(self, token: Token, is_global: bool) -> None:
        for name, meaning in DEFINERS[token.text](self, self.macros):
            if token.text in (r"\edef", r"\xdef") and isinstance(meaning, Macro) and token.depth < DEEPEST:
                with suppress(RecursionError):
                    meaning = replace(meaning, body=texts(self.written_out(placed(meaning.body, token))))
            self.macros.define(name, meaning, is_global)

    def _is_conditional(self, name: str) -> bool:
        """Packages have commands such as \\iftoggle, which take arguments and have no \\fi."""
        return name in (r"\iftrue", r"\iffalse") or (
            bool(_CONDITIONAL.fullmatch(name)) and self.peek() != "{"
        )

    def _holds(self, name: str) -> bool | None:
        if name == r"\ifdefined":
            return bool(self.macros.meanings.get(self.word().text))
        if name == r"\ifx" and not self.is_maths:
            first, second = self.word().text, self.word().text
            if "undefined" in first + second:
                return self.macros.meanings.get(first) == self.macros.meanings.get(second)
        if name == r"\if" and self.skip("0"):
            return self.skip("0")
        return {r"\iftrue": True, r"\iffalse": False, r"\ifmmode": self.is_maths}.get(name)

    def _skip_branch(self, *ends: str) -> str:
        depth = 0
        while token := self.take():
            name = self.macros.meanings.get(token.text) or token.text
            if not isinstance(name, str):
                continue
            if name in ends and not depth:
                return name
            if name == r"\newif":
                self.word()
            depth += (name.startswith(r"\if") and self._is_conditional(name)) - (name == r"\fi")
        return ""
