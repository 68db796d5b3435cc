"""A formula as chains of sides. Each side is parsed alone, so that one that cannot be read spoils no other."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise

from derive.reading.errors import BadSyntax
from derive.reading.syntax import Node, vocabulary
from derive.reading.syntax.punctuation import turn_intervals
from derive.reading.syntax.tokens import LONGEST, Token, scan, split, too_deep
from derive.reading.syntax.tree import parse_tokens

_OPENERS, _CLOSERS = ("OPEN", "BEGIN", "ENTER"), ("CLOSE", "END", "LEAVE")
_ENDS = (*_CLOSERS, "NAME", "NUMBER", "POSTFIX", "BAR")
_STARTS = (*_OPENERS, "NAME", "NUMBER", "ACCENT", "FRACTION", "ROOT", "BAR")
_BINARY = ("SIGN", "OPERATOR", "RELATION", "JOIN")
_SPACING = ("GAP", "CELL", "ROW")
_TABLES = vocabulary.MATRICES | vocabulary.CASES
_COMMAND = re.compile(
    r"\\[A-Za-z]+|\\[#*$_]|(?<![A-Za-z\\])(?:MSE|RSS|SSE|SST|SSR|TSS|ESS|MLE|MAP|AIC|BIC|ELBO|SD|SE)\b"
)
_AS_OPERATORS = {"Sigma": r"\sum", "Pi": r"\prod"}
_COUNTED = re.compile(r"(?:\^(?:\w|\{[^{}]*\}))?_\s*\{\s*[a-z]\s*=")  # the i = 1 under a capital Σ
_NOTHING = Token("", "", 0, 0)
MOST_TOKENS = 10_000


@dataclass(frozen=True)
class Side:
    text: str
    node: Node | None  # its places count from the start of `text`
    problem: str = ""
    start: int = field(default=0, compare=False)  # in the formula


@dataclass(frozen=True)
class Chain:
    sides: tuple[Side, ...]
    signs: tuple[str, ...]
    places: tuple[int, ...] = field(compare=False)  # of the signs, in the formula
    lead: str = (
        ""  # what joins it to the chain before: "implies", "where", "if", "for", "row", "," or other words
    )
    remarks: tuple[str, ...] = ()  # the words that follow it
    fellows: tuple[Side, ...] = ()  # the x of "x, y > 0"
    is_cut: bool = False  # whether its last side may go on after some words


def tokens_of(text: str) -> list[Token]:
    if len(text) > LONGEST:
        raise BadSyntax(f"it is longer than {LONGEST:,} characters", 0)
    try:
        tokens = scan(split(text), frozenset(_COMMAND.findall(text)))
    except RecursionError:
        raise too_deep(0) from None
    turn_intervals(tokens)
    _free_bars_of_limits(tokens)
    return _without_layout(_with_phrases(tokens, text))


def side_of(text: str) -> Side:
    try:
        return _side(tokens_of(text), text, 0) if text.strip() else Side(text, None)
    except BadSyntax as error:
        return Side(text, None, str(error))


def partners(tokens: Sequence[Token]) -> dict[int, int]:
    """Where each bracket or group that is closed ends. A bracket does not outlive its braces."""
    found, opened = {}, list[int]()
    for place, token in enumerate(tokens):
        if token.kind in _OPENERS:
            opened.append(place)
        elif token.kind in _CLOSERS:
            while token.kind != "CLOSE" and opened and tokens[opened[-1]].kind == "OPEN":
                opened.pop()
            if opened and tokens[opened[-1]].kind == _OPENERS[_CLOSERS.index(token.kind)]:
                found[opened.pop()] = place
    return found


def _free_bars_of_limits(tokens: list[Token]) -> None:
    """The \\rvert before the limits of a primitive closes nothing."""
    bars = {
        place
        for place, (token, after) in enumerate(pairwise(tokens))
        if (token.kind, token.text, after.kind) == ("CLOSE", "|", "SCRIPT")
    }
    for place in bars and bars - {*partners(tokens).values()}:
        tokens[place].kind = "BAR"


def _with_phrases(tokens: list[Token], text: str) -> list[Token]:
    """Words that stand where an operand should are a name, and a word that trails a row is a remark."""
    is_ruled = r"\hline" in text and "matrix}" not in text and r"\left" not in text
    is_table = is_ruled or "{tabular}" in text  # of unrelated cells
    for before, token, after in zip([_NOTHING, *tokens], tokens, [*tokens[1:], _NOTHING], strict=False):
        is_words = token.kind == "COMMA" and token.text.startswith("text ")
        is_word = token.kind == "NAME" and text.startswith(r"\text", token.start) and len(token.text) > 3
        is_awaited = before.kind in (*_BINARY, "BEGIN") and after.kind not in _STARTS
        if (token.kind, token.text) == ("NAME", "grad"):
            token.text = r"\nabla"
        elif token.kind in ("CELL", "ROW") and is_table:
            token.kind, token.text = "COMMA", ","
        elif token.text in _AS_OPERATORS and after.kind == "SCRIPT" and _COUNTED.match(text, after.start):
            token.text = _AS_OPERATORS[token.text]
        elif is_words and (is_awaited or (before.kind not in _ENDS and after.kind == "RELATION")):
            token.kind, token.text = "NAME", token.text.removeprefix("text ").replace(" ", "-")
        elif (
            is_word
            and before.kind in ("CLOSE", "END", *_SPACING)
            and after.kind in ("", "ROW", "LEAVE", "STOP")
        ):
            token.kind, token.text = "COMMA", f"text {token.text.lower()}"
    return tokens


def _without_layout(tokens: list[Token]) -> list[Token]:
    """What only lays rows out becomes a line break: align, a box, and a brace before a system of equations."""
    ends, breaks, dropped = partners(tokens), set[int](), set[int]()
    last, place = _NOTHING, 0
    while place < len(tokens):
        token, end = tokens[place], ends.get(place, place)
        after = tokens[end + 1] if end + 1 < len(tokens) else _NOTHING
        is_alone = last.kind in ("", "LOGIC", "COMMA", "LEAVE", *_SPACING) and after.kind != "RELATION"
        is_system = is_alone and any(each.kind == "RELATION" for each in tokens[place:end])
        if token.kind in ("ENTER", "LEAVE") and (token.text not in _TABLES or is_system):
            breaks |= {place, end}
        elif is_system and (token.kind == "BEGIN" or tokens[place + 1].kind == "ENTER"):
            dropped |= {place, end}
        elif place not in breaks and place not in dropped:
            place, last = end, tokens[end] if end == place else Token("NAME", "", 0, 0)
        place += 1
    kept = (replace(each, kind="ROW") if at in breaks else each for at, each in enumerate(tokens))
    return [each for at, each in enumerate(kept) if at not in dropped]


@dataclass
class _Clause:
    lead: str
    items: list[list[Token]] = field(default_factory=list)  # a token, or brackets with what is in them
    remarks: list[str] = field(default_factory=list)

    @property
    def kinds(self) -> list[str]:
        return [item[0].kind for item in self.items]


def chains_of(tokens: list[Token], text: str) -> list[Chain]:
    clauses: list[_Clause] = []
    main: _Clause | None = None  # the one that the next row may go on with
    case: list[str] = []
    for row in _rows(tokens):
        own = _clauses(row)
        before, case = case, _case(own)
        is_other_case = bool(before and case) and before != case and case[0] in (before[0], "else")
        if main and own and not is_other_case and _goes_on(main, own[0], row):
            first = own.pop(0)
            is_repeated = (
                main.kinds[-1] == first.kinds[0] in _BINARY
                and main.items[-1][0].text == first.items[0][0].text
            )
            main.items += first.items[is_repeated:]
            main.remarks += first.remarks
        elif own:
            main = next((each for each in own if "RELATION" in each.kinds), own[0])
        main = next((each for each in reversed(own) if each.lead in vocabulary.LOGIC.values()), main)
        clauses += own
    chains, fellows = [], list[Side]()
    for clause in clauses:
        if "RELATION" in clause.kinds:
            chains.append(replace(_chain(clause, text), fellows=tuple(fellows) * (clause.lead == ",")))
            fellows = []
        elif chains and clause.lead.startswith("text ") and not vocabulary.is_reason(clause.lead[5:]):
            chains[-1] = replace(chains[-1], is_cut=len(chains[-1].sides[-1].text) < 25)
        elif len(clause.items) < 6 and len(fellows) < 6:
            fellows.append(_side([token for item in clause.items for token in item], text, 0))
    return chains


def _rows(tokens: list[Token]) -> Iterator[list[list[Token]]]:
    ends, row, place = partners(tokens), list[list[Token]](), 0
    while place < len(tokens):
        end = ends.get(place, place)
        if tokens[place].kind == "ROW":
            yield row
            row = []
        else:
            row.append(tokens[place : end + 1])
        place = end + 1
    yield row


def _case(row: list[_Clause]) -> list[str]:
    """The "x < 0" that ends a row. Two rows that end in different ones are the pieces of a function, and no step."""
    if row and "else" in row[-1].remarks:
        return ["else"]
    if len(row) < 2 or row[-1].lead not in (",", "if", "for") or "RELATION" not in row[-1].kinds:
        return []
    tokens = [token for item in row[-1].items for token in item]
    return [next((each.text for each in tokens if each.kind == "NAME"), ""), *(each.text for each in tokens)]


def _goes_on(main: _Clause, first: _Clause, row: list[list[Token]]) -> bool:
    kinds = first.kinds
    if first.lead != "row":
        return kinds[0] == "RELATION" and first.lead not in vocabulary.LOGIC.values()
    if kinds[0] in ("RELATION", "OPERATOR") or main.kinds[-1] in _BINARY or "RELATION" not in kinds:
        return True
    return kinds[0] == "SIGN" and (
        first.items[0][0].text == "+" or "RELATION" not in main.kinds or _is_indented(row)
    )


def _is_indented(row: list[list[Token]]) -> bool:
    return row[0][0].kind in _SPACING


def _clauses(row: list[list[Token]]) -> list[_Clause]:
    clauses = [_Clause("row")]
    solid = [place for place, item in enumerate(row) if item[0].kind not in _SPACING]
    for before, place in pairwise([-1, *solid]):
        item, clause = row[place], clauses[-1]
        token = item[0]
        if _separates(row, place):
            is_words = token.kind == "LOGIC" or token.text not in (",", ";", ":", ".")
            lead = token.text if is_words else ","
            owner = next((each for each in reversed(clauses) if each.items), clause)
            owner.remarks += [lead] * (is_words and token.kind == "COMMA")
            if clause.items:
                clauses.append(_Clause(lead))
            elif is_words and clause.lead not in vocabulary.LOGIC.values():
                clause.lead = lead
            continue
        is_apart = place > before + 1 and clause.items and clause.items[-1][-1].kind in _ENDS
        is_labelled = is_apart and clause.kinds == ["NUMBER"] == [token.kind]  # as the row of a table is
        if is_labelled or (is_apart and "RELATION" in clause.kinds and _starts_afresh(row, before, place)):
            clauses.append(clause := _Clause(","))
        clause.items.append(item)
    return [each for each in clauses if each.items]


def _separates(row: list[list[Token]], place: int) -> bool:
    before, token, after = (
        row[at][side] if 0 <= at < len(row) else _NOTHING
        for at, side in ((place - 1, -1), (place, 0), (place + 1, 0))
    )
    if token.kind == "STOP":
        return not (before.kind in _ENDS and after.kind in _STARTS and token.end == after.start)
    is_decimal = before.kind == after.kind == "NUMBER" and before.end + 1 == after.start and token.text == ","
    return token.kind in ("COMMA", "LOGIC") and not is_decimal


def _starts_afresh(row: list[list[Token]], before: int, place: int) -> bool:
    """Whether what follows a wide space is another formula or a remark, rather than one more factor."""
    token = row[place][0]
    ahead = [item[0].kind for item in row[place:]]
    stop = next((kind for kind in ahead if kind in ("RELATION", "COMMA", "LOGIC")), "")
    if token.kind in _BINARY:
        return token.kind == "SIGN" and token.text == "-" and stop == "RELATION" and place > before + 2
    is_in_column = any(item[0].kind == "CELL" for item in row[before + 1 : place])
    is_note = any(each.kind in ("RELATION", "COMMA") for each in row[place]) or len(row[place]) == 3
    is_word = (
        token.kind == "NAME"
        and len(token.text) > 3
        and token.text not in vocabulary.COMMANDS
        and " " not in token.text
    )
    return (
        stop == "RELATION"
        or is_in_column
        or (token.kind == "OPEN" and is_note)
        or (is_word and token.text[0] != "\\")
    )


def _chain(clause: _Clause, text: str) -> Chain:
    groups: list[list[Token]] = [[]]
    signs: list[Token] = []
    condition = _condition_of_law(clause)
    for place, item in enumerate(clause.items):
        if item[0].kind != "RELATION" or place in condition:
            groups[-1] += item
        elif signs and [each.text for each in groups[-1]] == [r"\dots"]:  # steps that are left out
            groups[-1], signs[-1] = [], item[0] if item[0].text != "=" else signs[-1]
        elif groups[-1] or not signs or signs[-1].text != item[0].text:
            signs.append(item[0])
            groups.append([])
    starts = [signs[0].start, *(each.end for each in signs)]
    sides = tuple(_side(group, text, start) for group, start in zip(groups, starts, strict=True))
    places = tuple(each.start for each in signs)
    return Chain(sides, tuple(each.text for each in signs), places, clause.lead, tuple(clause.remarks))


def _condition_of_law(clause: _Clause) -> range:
    """The places of the X = x in Y | X = x ∼ …, whose sign is not one of the chain's."""
    heads = [item[0] for item in clause.items]
    first = next(place for place, each in enumerate(heads) if each.kind == "RELATION")
    bars = [each for each in heads[:first] if each.text == "|"]
    law = next(
        (place for place, each in enumerate(heads) if (each.kind, each.text) == ("RELATION", "sim")), 0
    )
    return range(law * (len(bars) == 1))


def _side(tokens: list[Token], text: str, start: int) -> Side:
    if not tokens:
        return Side("", None, "a side is missing", start)
    start, end = tokens[0].start, max(each.end for each in tokens)
    moved = tuple((each.kind, each.text, each.start - start, each.end - start) for each in _rejoined(tokens))
    return Side(text[start:end], *_parsed(moved), start)


@lru_cache(maxsize=2000)
def _parsed(tokens: tuple[tuple[str, str, int, int], ...]) -> tuple[Node | None, str]:
    if len(tokens) > MOST_TOKENS:
        return None, f"it has more than {MOST_TOKENS:,} symbols"
    try:
        return parse_tokens([Token(*each) for each in tokens], 0), ""
    except BadSyntax as error:
        return None, str(error)


def _rejoined(tokens: list[Token]) -> list[Token]:
    """Without the \\right. and \\left. that carry a bracket over a line break, or the spacing between rows."""
    kept: list[Token] = []
    depth = 0
    for token in tokens:
        depth += (token.kind == "ENTER") - (token.kind == "LEAVE")
        if (
            (token.kind, token.text) == ("OPEN", ".")
            and kept
            and (kept[-1].kind, kept[-1].text) == ("CLOSE", ".")
        ):
            kept.pop()
        elif depth or token.kind not in _SPACING:
            kept.append(token)
    return kept
