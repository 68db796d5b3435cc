"""The commands that define commands. Each reads what follows it, and gives names with their meanings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from derive.proofreading.source.macros import Macro, Macros, Meaning, Parameter
from derive.proofreading.source.scanner import MARK, Scanner, Token, spelt, texts, tokens_of
from derive.reading.syntax import vocabulary as known

Defined = Iterator[tuple[str, Meaning]]
VERBATIM = r"\begin{verbatim}"
# A look ahead that only chooses between two spaces changes nothing.
_KERNING = re.compile(r"\\@ifnextchar\s*(?:\{.\}|.)(?:\s*\{(?:\\[,;:! ]|\s)*\}){2}")
_SIZED = {"", *known.IGNORED, *known.LEFT, *known.RIGHT}
_SIZES = (Parameter("*", is_numbered=False), Parameter("[", ("]",), is_numbered=False))


def _body(tokens: Sequence[Token]) -> tuple[str, ...]:
    found: list[str] = []
    for text in texts(tokens):
        if found[-1:] == ["#"] and text[0].isdigit():  # it was ##1, in the macro that defines this one
            found[-1:] = filter(None, ["#" + text[0], text[1:]])
        elif text[0] != "%":
            found.append(text)
    if r"\@ifnextchar" in found:
        spaced = (text + " " * (text[0] == "\\" and text[-1].isalpha()) for text in found)
        return texts(tokens_of(_KERNING.sub("", "".join(spaced))))
    return tuple(found)


def _name(scanner: Scanner) -> str:
    scanner.skip("*")
    return spelt(scanner.argument() if scanner.peek() == "{" else [scanner.word()])


def _counted(scanner: Scanner) -> list[Parameter]:
    """LaTeX's [2][default]."""
    count, default = spelt(scanner.optional()), scanner.optional()
    first = [] if default is None else [Parameter("[", ("]",), _body(default))]
    return first + [Parameter()] * ((int(count) if re.fullmatch("[0-9]", count) else 0) - len(first))


def _specified(scanner: Scanner) -> list[Parameter] | None:
    """The arguments of \\NewDocumentCommand, unless one is of a kind that is not known."""
    letters, found = Scanner("", scanner.allowance), []
    letters.put_back(scanner.argument())
    while letters.peek():
        letter = letters.word().text
        pair = {"o": "[]", "g": "{}", "s": "*", "m": ""}.get(letter.lower())
        if letter in "+!":
            continue
        if pair is None and letter not in "tdDrR":
            return None
        ends = [letters.word().text for _ in range(1 + (letter != "t"))] if pair is None else [*pair]
        parameter = Parameter("".join(ends[:1]), tuple(ends[1:]))
        found.append(parameter._replace(default=_body(letters.argument())) if letter.isupper() else parameter)
    return found


Signature = Callable[[Scanner], list[Parameter] | None]


def _command(signature: Signature, scanner: Scanner, macros: Macros) -> Defined:
    name, parameters, body = _name(scanner), signature(scanner), _body(scanner.argument())
    yield name, None if parameters is None else Macro(body, parameters)


def _provided(signature: Signature, scanner: Scanner, macros: Macros) -> Defined:
    return (each for each in _command(signature, scanner, macros) if not macros.meanings.get(each[0]))


def _environment(signature: Signature, scanner: Scanner, macros: Macros) -> Defined:
    """Marks say where it began and ended, since it is a group and may be an example."""
    name, parameters = _name(scanner), signature(scanner)
    opening, closing = _body(scanner.argument()), _body(scanner.argument())
    begin, end = rf"\begin{{{name}}}", rf"\end{{{name}}}"
    if {r"\comment", r"\verbatim"} & {*opening}:
        yield begin, VERBATIM
    elif parameters is not None:
        yield begin, Macro((MARK + begin, *opening), parameters)
        yield end, Macro((*closing, MARK + end))


def _collecting(scanner: Scanner, macros: Macros) -> Defined:
    """\\NewEnviron, whose content is its last argument."""
    name, parameters = _name(scanner), _counted(scanner)
    begin, end = rf"\begin{{{name}}}", rf"\end{{{name}}}"
    body = (f"#{len(parameters) + 1}" if text == r"\BODY" else text for text in _body(scanner.argument()))
    yield begin, Macro((MARK + begin, *body, MARK + end), [*parameters, Parameter(closing=(end,))])


def _def(scanner: Scanner, macros: Macros) -> Defined:
    name, pattern = scanner.word().text, _body(scanner.until("{"))
    parameters = [Parameter(is_numbered=False)]  # what must come before the first
    for text in pattern:
        if re.fullmatch(r"#\d", text):
            parameters.append(Parameter())
        elif not text.isspace() or (parameters[1:] and text == " " and not parameters[-1].closing):
            parameters[-1] = parameters[-1]._replace(closing=(*parameters[-1].closing, text))
    yield name, Macro(_body(scanner.until("}")), parameters[not parameters[0].closing :])


def _let(scanner: Scanner, macros: Macros) -> Defined:
    name, _, other = scanner.word().text, scanner.skip("="), scanner.word().text
    yield (
        name,
        None if other in (r"\relax", r"\undefined", r"\@undefined") else macros.meanings.get(other) or other,
    )


def _operator(scanner: Scanner, macros: Macros) -> Defined:
    yield _name(scanner), Macro((r"\operatorname", "{", *_body(scanner.argument()), "}"))


def _paired(pieces: str, scanner: Scanner, macros: Macros) -> Defined:
    """`pieces` are the arguments that follow: before, left, right, after and the inside."""
    name, parameters = _name(scanner), _counted(scanner) or [Parameter()] * ("i" not in pieces)
    part = {"b": (), "a": (), "i": ("#1",)} | {each: _body(scanner.argument()) for each in pieces}
    left, right = ([text for text in part[side] if text.strip() not in _SIZED] or ["."] for side in "lr")
    inside = (text for text in part["i"] if text != r"\delimsize")
    body = (*part["b"], r"\left", *left, " ", *inside, " ", r"\right", *right, *part["a"])
    yield name, Macro(body, [*_SIZES, *parameters])


def _switch(scanner: Scanner, macros: Macros) -> Defined:
    name = scanner.word().text
    yield name, r"\iffalse"
    for value in ("true", "false"):
        yield f"\\{name[3:]}{value}", Macro((r"\let", name, rf"\if{value}"))


def _theorem(scanner: Scanner, macros: Macros) -> Defined:
    name, _ = _name(scanner), scanner.optional()
    macros.titles[name] = spelt(scanner.argument())
    yield from ()


def _hidden(meaning: Meaning, scanner: Scanner, macros: Macros) -> Defined:
    yield rf"\begin{{{_name(scanner)}}}", meaning


_READERS: dict[str, Callable[[Scanner, Macros], Defined]] = {
    "newcommand renewcommand DeclareRobustCommand newrobustcmd": partial(_command, _counted),
    "NewDocumentCommand RenewDocumentCommand DeclareDocumentCommand": partial(_command, _specified),
    "providecommand": partial(_provided, _counted),
    "ProvideDocumentCommand": partial(_provided, _specified),
    "newenvironment renewenvironment": partial(_environment, _counted),
    "NewDocumentEnvironment RenewDocumentEnvironment": partial(_environment, _specified),
    "NewEnviron RenewEnviron": _collecting,
    "def gdef edef xdef": _def,
    "let": _let,
    "DeclareMathOperator": _operator,
    "DeclarePairedDelimiter": partial(_paired, "lr"),
    "DeclarePairedDelimiterX": partial(_paired, "lri"),
    "DeclarePairedDelimiterXPP": partial(_paired, "blrai"),
    "newif": _switch,
    "newtheorem": _theorem,
    "excludecomment lstnewenvironment DefineVerbatimEnvironment": partial(_hidden, VERBATIM),
    "includecomment": partial(_hidden, None),
}
DEFINERS = {f"\\{name}": read for names, read in _READERS.items() for name in names.split()}
