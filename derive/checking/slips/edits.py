"""Small changes to the text of a formula, each of the kind that undoes one slip."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations, pairwise

from derive.reading.expressions.chance.chances import complement, is_event
from derive.reading.symbols.facts import PROBABILITIES, calls, pieces
from derive.reading.symbols.names import is_small_latin, letters, stem, superscript_index
from derive.reading.symbols.operators import as_derivative, is_prefix
from derive.reading.symbols.survey import is_series
from derive.reading.syntax import Node

Change = tuple[int, int, str]  # what takes the place of a stretch of text
Edit = Sequence[Change]
_REVERSED = {"<": ">", ">": "<", "<=": r"\geq", ">=": r"\leq"}
_TRANSPOSES = ("T", r"\top")


@dataclass(frozen=True)
class Written:
    text: str
    parse: Callable[[str], Node]

    def of(self, first: Node, last: Node | None = None) -> str:
        return self.text[first.start : (last or first).end]

    def edited(self, edit: Edit) -> str:
        text = self.text
        for start, end, new in sorted(edit, reverse=True):
            text = _joined(_joined(text[:start], new), text[end:])
        return " ".join(text.split())


class Editor:
    """It changes one side of a relation, outer parts before inner ones."""

    def __init__(self, written: Written, side: Node, sign: Node, other: Node) -> None:
        self.written, self.side, self.sign, self.sides = written, side, sign, (side, other)
        self.arguments: set[int] = set()  # the nodes that TeX takes as an argument
        self.sums = list(self._quantities(side))
        self.terms = [term for each in self.sums for term in each.operands("sum")]
        self.nodes = list(side.walk())
        every = (node for each in self.sides for node in each.walk())
        below = [node.parts[0] for node in every if node.kind == "script" and node.text == "_"]
        self.indexing = {name: None for each in below for name in each.walk() if name.kind == "name"}

    @property
    def is_bound(self) -> bool:
        """Whether the side is one of an inequality."""
        return self.sign.text in _REVERSED

    def _quantities(self, side: Node) -> Iterator[Node]:
        """Each place where a sum may stand: a side, a bracket, an exponent, a numerator and so on."""
        waiting = [side]
        for node in waiting:
            if node.kind in ("list", "relation", "row", "table", "join", "logic"):
                waiting += node.operands(node.kind)
                continue
            if node.kind in ("condition", "mark"):
                continue
            yield node
            for parts in (term.items("term") for term in node.operands("sum")):
                for before, piece in zip((None, *parts), parts, strict=False):
                    is_event = (
                        before is not None and before.word in PROBABILITIES and piece.base.kind == "brackets"
                    )
                    if not is_event and not is_derivative(piece):
                        inner = list(piece.base.parts[: {"accent": 0, "root": 1}.get(piece.base.kind)])
                        power = piece.script("^")
                        is_label = power and (power.spelling in _TRANSPOSES or superscript_index(power))
                        is_power = not is_label and not is_series(piece)
                        inner += [power] if power and is_power else []
                        is_enclosed = piece.base.kind in ("brackets", "table")
                        self.arguments |= {id(each) for each in inner if not is_enclosed or each is power}
                        waiting += inner

    def put(self, node: Node, new: str) -> Change:
        is_bare = id(node) in self.arguments or self.written.text[: node.start].rstrip()[-1:] in ("^", "_")
        needs_braces = is_bare and self.written.text[: node.start].rstrip()[-1:] != "{" and len(new) > 1
        return node.start, node.end, f"{{{new}}}" if needs_braces else new

    def within(self, whole: Node, edit: Edit) -> Edit:
        """Changes inside a node, with the braces that it may then need."""
        inner = Written(self.written.of(whole), self.written.parse)
        moved = [(start - whole.start, end - whole.start, new) for start, end, new in edit]
        return [self.put(whole, inner.edited(moved))]

    def bracketed(self, node: Node) -> str:
        return _brackets(self.written.of(node)) if node.kind == "sum" else self.written.of(node)

    def factors(self, term: Node) -> list[tuple[Node, Node]]:
        """The first and last piece of each factor. A function stays with its argument."""
        found: list[tuple[Node, Node]] = []
        for piece in term.items("term"):
            last = found[-1][1] if found else None
            is_name = last is not None and stem(last) and last.end >= piece.start - 1 and not last.script("^")
            is_function = last is not None and is_prefix(last) and not is_series(last)
            is_argument = is_function or (is_name and piece.base.kind == "brackets")
            if is_argument:
                found[-1] = (found[-1][0], piece)
            elif piece.kind != "mark":
                found.append((piece, piece))
        return found

    # The kinds of slip

    def signs(self) -> Iterator[Edit]:
        of = self.written.of
        if self.sign.text in _REVERSED:
            yield [self.put(self.sign, _REVERSED[self.sign.text])]
        for whole in self.sums:
            parts = whole.items("sum")
            if len(parts) == 3 and parts[1].text == "-":
                yield [self.put(whole, f"{of(parts[2])} - {of(parts[0])}")]
            marks = ((at, mark) for at, mark in enumerate(parts) if mark.kind == "mark")
            flips = [
                self.put(mark, "+" if mark.text == "-" and at else "-" * (mark.text == "+"))
                for at, mark in marks
            ]
            weakens = whole is self.side and self.is_bound and len(parts) == 1
            if parts[0].kind != "mark" and whole.text != "0" and not weakens:
                flips.append((whole.start, whole.start, "-"))
            yield from (self.within(whole, [flip]) for flip in flips)
            if len(flips) > 1:
                yield self.within(whole, flips)

    def indices(self) -> Iterator[Edit]:
        written = (node for node in self.nodes if node.kind == "script")
        scripts = [node.parts[0] for node in written if node.text == "_" or superscript_index(node.parts[0])]
        operators = [node for node in self.nodes if is_series(node) and node.scripts]
        limits = [each.script("_") for each in operators]
        plain = [each for each in scripts if not any(each is limit for limit in limits)]
        used = [
            name for each in plain for name in each.walk() if name.kind == "name" and is_small_latin(name)
        ]
        spellings = {
            each.text: self.written.of(each) for each in (*used, *self.indexing) if is_small_latin(each)
        }
        for name in {id(each): each for each in used}.values():
            yield from ([self.put(name, new)] for letter, new in spellings.items() if letter != name.text)
        pairs = [script.operands(script.kind) for script in scripts if script.kind in ("term", "list")]
        transposed = [self.exchanged(*pair) for pair in pairs if len(pair) == 2]
        yield from (*transposed, [change for edit in transposed for change in edit])
        for term in self.terms:
            own = [name for name in used if term.start <= name.start < term.end]
            present = dict.fromkeys(name.text for name in own)
            for old, new in ((old, new) for old in present for new in spellings if new != old):
                yield [self.put(name, spellings[new]) for name in own if name.text == old]
        for script in plain:
            if script.kind == "sum":
                yield [self.put(script, self.written.of(script.parts[0]))]
            elif (
                script.kind == "name"
                and is_small_latin(script)
                and len(operators)
                and any(each.kind == "sum" for each in scripts)
            ):
                yield from ([self.put(script, f"{self.written.of(script)} {sign} 1")] for sign in "-+")
        for operator in operators:
            below, last = operator.script("_"), operator.script("^")
            if below and below.kind == "relation" and (first := below.parts[-1]).text in ("0", "1", "2"):
                yield from ([self.put(first, each)] for each in "01" if each != first.text)
            if last and last.word != r"\infty":
                nearby = [f"{self.written.of(last)} {sign} 1" for sign in "-+"]
                ends = [self.written.of(last.parts[0])] if last.kind == "sum" else nearby
                uppers = filter(None, (each.script("^") for each in operators))
                ends += [self.written.of(other) for other in uppers if other != last]
                yield from ([self.put(last, end)] for end in dict.fromkeys(ends))

    def turns(self) -> Iterator[Edit]:
        """Slips that look like one of sign: log(a/b) for log(b/a), and z₀ − z₁ for z₁ − z₀."""
        for before, piece in (pair for term in self.terms for pair in pairwise(term.items("term"))):
            inside = piece.bare
            if before.word in ("log", "ln") and inside.kind == "fraction" and all(map(letters, inside.parts)):
                yield self.exchanged(*inside.parts)
        for parts in (whole.parts for whole in self.sums if whole.kind == "sum" and whole is not self.side):
            if len(parts) == 3 and parts[1].text == "-" and stem(parts[0]) and parts[0].base == parts[2].base:
                yield [] if parts[0].script("^") else self.exchanged(parts[0], parts[2])

    def shifts(self) -> Iterator[Edit]:
        """An exponent or a denominator that is off by one."""
        below = [node.parts[1] for node in self.nodes if node.kind == "fraction"]
        for whole in self.sums:
            is_exponent = self.written.text[: whole.start].rstrip(" {").endswith("^")
            if letters(whole) and (is_exponent or any(whole is each for each in below)):
                yield from (self.with_term(whole, f"{sign} 1") for sign in "-+")

    def exchanged(self, first: Node, second: Node) -> Edit:
        return [self.put(first, self.written.of(second)), self.put(second, self.written.of(first))]

    def inversions(self) -> Iterator[Edit]:
        """The halves of a fraction, of a conditional or of cases."""
        of = self.written.of
        for node in self.nodes:
            if node.kind in ("fraction", "binomial", "condition") and not is_derivative(node):
                yield self.exchanged(node.parts[0], node.parts[-1])
            if node.kind == "table" and len(node.parts) > 1:
                yield self.exchanged(
                    *(row.parts[0].items("list")[0] for row in (node.parts[0], node.parts[-1]))
                )
        for term in self.terms:
            first, *others = term.items("term")
            if first.kind == "fraction" and others and not is_derivative(first):
                above = "" if first.parts[0].text == "1" else self.bracketed(first.parts[0]) + " "
                yield [
                    self.put(term, rf"\frac{{{of(first.parts[1])}}}{{{above}{of(others[0], others[-1])}}}")
                ]

    def swaps(self) -> Iterator[Edit]:
        """Two parts that play like roles: two exponents, two calls, two letters, or an event and its complement."""
        of = self.written.of
        for bracket in (bracket for head, bracket in calls(self.side) if head.word in PROBABILITIES):
            inside = (each for each in bracket.base.walk() if each.kind != "brackets")
            events = [each for each in inside if complement(each) or is_event(each)]
            events = [each for each in events if not any(_is_within(each, other) for other in events)]
            turned = [
                self.put(
                    each, of(inner) if (inner := complement(each)) and inner.end else rf"\bar{{{of(each)}}}"
                )
                for each in events
            ]
            yield from ([*changes] for size in (1, 2) for changes in combinations(turned, size))
        factors = [run for term in self.terms for run in self.factors(term) if not as_derivative(run[0])]
        runs = [_stretch(*run) for run in factors if not is_series(run[0])]
        exponents = [each for each in self.sums if self.written.text[: each.start].rstrip(" {").endswith("^")]
        names = [each for each in pieces(self.side) if not is_prefix(each)]
        called = [_stretch(*run) for run in factors if run[0] is not run[1]]
        arguments = [each for node in self.nodes if node.kind == "list" for each in node.operands("list")]
        for group in (exponents, called, arguments):
            yield from self._exchanges(group)
        for first, second in combinations(dict.fromkeys(names), 2):
            if first.script("_") == second.script("_") or first.base == second.base:
                other = {first: second, second: first}
                yield [self.put(each, of(other[each])) for each in names if each in other]
        yield from self._exchanges([each for each in runs if each.kind != "number"])

    def _exchanges(self, nodes: Sequence[Node]) -> Iterator[Edit]:
        for first, second in combinations(nodes, 2):
            if (first.end <= second.start or second.end <= first.start) and self.written.of(
                first
            ) != self.written.of(second):
                yield self.exchanged(first, second)

    def brackets(self) -> Iterator[Edit]:
        of = self.written.of
        for whole in self.sums:
            terms = whole.operands("sum")
            for first, last in combinations(terms, 2):
                starts = [run[0] for run in self.factors(first)] + [
                    run[1] for run in self.factors(first) if is_prefix(run[0])
                ]
                for start, end in [
                    *((start, last) for start in starts),
                    *((first, run[1]) for run in self.factors(last)[:-1]),
                ]:
                    yield [(start.start, end.end, _brackets(of(start, end)))]
                    if whole.parts[0].text == "-" and first is terms[0] and start is starts[0]:
                        yield [(whole.start, end.end, _brackets(of(whole, end)))]
                if len(first.parts) == 2 and first.kind == "fraction":
                    sign = whole.parts[whole.parts.index(last) - 1]
                    yield from (
                        [self.put(part, f"{of(part)} {of(sign, last)}"), (sign.start, last.end, "")]
                        for part in first.parts
                    )
        for term in self.terms:
            for piece in term.items("term"):
                if piece.base.kind == "brackets" and piece.base.text in ("((", "[["):
                    content = piece.base.parts[0]
                    yield [(piece.base.start, piece.base.end, of(content))]
                    if len(inner := content.operands("sum")) > 1 and not piece.scripts:
                        last_term = self.written.text[inner[-2].end : content.end]
                        yield [self.put(piece, _brackets(of(content, inner[-2])) + last_term)]

    def powers(self) -> Iterator[Edit]:
        """A power that should cover more, or a difference whose terms should each have it."""
        for whole in self.sums:
            raised = [term.items("term")[-1] for term in whole.operands("sum")]
            if len(raised) == 2 and raised[0].script("^") and raised[0].script("^") == raised[1].script("^"):
                lowered = self.within(whole, [(each.scripts[-1].start, each.end, "") for each in raised])[0][
                    2
                ]
                yield [self.put(whole, _brackets(lowered) + self.written.of(raised[0].scripts[-1]))]
        for parts in (term.items("term") for term in self.terms):
            for place, piece in enumerate(parts):
                if not piece.scripts or (power := piece.scripts[-1]).text != "^" or is_series(piece):
                    continue
                for start in parts[:place]:
                    yield [
                        (start.start, power.start, _brackets(self.written.text[start.start : power.start]))
                    ]
                if piece.base.kind == "brackets":
                    terms = [each.items("term")[-1] for each in piece.base.parts[0].operands("sum")]
                    if not any(each.script("^") for each in terms):
                        yield [
                            (power.start, power.end, ""),
                            *((each.end, each.end, self.written.of(power)) for each in terms),
                        ]

    def spare_factors(self) -> Iterator[Edit]:
        for term in self.terms:
            runs = self.factors(term)
            for first, last in runs if len(runs) > 1 else ():
                if not is_series(first) and not is_derivative(first) and first.word != r"\int":
                    preceding = (mark for mark, after in pairwise(term.parts) if after is first)
                    before = next((mark for mark in preceding if mark.kind == "mark"), first)
                    yield [(before.start, last.end, "")]
            for piece in term.items("term"):
                if piece.kind == "fraction" and not is_derivative(piece):
                    is_worth = piece.parts[0].text != "1" or len(runs) == 1
                    yield [self.put(piece, self.bracketed(piece.parts[0]))] if is_worth else []
                if piece.kind == "root":
                    yield [self.put(piece, self.bracketed(piece.parts[0]))]
                top = piece.scripts[-1] if piece.scripts else Node("")
                if top.text == "^" and top.parts[0].kind == "number" and not is_prefix(piece):
                    power = int(float(top.parts[0].text.replace(",", ".")))
                    for new in filter(None, (power - 1, power + 1)):
                        yield [(top.start, piece.end, f"^{{{new}}}" * (new != 1))]

    def lost_powers(self, exponents: Sequence[str]) -> Iterator[Edit]:
        for first, second, *_ in (term.parts for term in self.terms if term.kind == "term"):
            if first.kind == "number" and second.kind == "name" and not is_prefix(second):
                yield from (
                    [(first.start, second.end, f"({self.written.of(first, second)})^{{{each}}}")]
                    for each in exponents
                )
        for piece in (piece for term in self.terms for piece in term.items("term")):
            if piece.kind != "mark" and not piece.script("^") and not is_prefix(piece) and letters(piece):
                base = (
                    _brackets(self.written.of(piece)) if piece.kind == "fraction" else self.written.of(piece)
                )
                yield from ([self.put(piece, f"{base}^{{{each}}}")] for each in exponents)

    def rescalings(self) -> Iterator[Edit]:
        """A letter that is off by a factor of 2 wherever it stands, as a penalty's weight often is."""
        alone = [term for term in self.terms if term.kind == "name"]
        for letter in dict.fromkeys(alone):
            own, text = [each for each in self.nodes if each == letter], self.written.of(letter)
            if 2 < len(own) == alone.count(letter):
                yield from (
                    [self.put(each, new) for each in own] for new in (rf"\frac{{{text}}}{{2}}", f"2{text}")
                )

    def spare_terms(self) -> Iterator[Edit]:
        for whole in self.sums:
            parts = whole.items("sum")
            for place, part in enumerate(parts if len(whole.operands("sum")) > 1 else ()):
                if part.kind != "mark" and place:
                    yield [(parts[place - 1].start, part.end, "")]
                elif part.kind != "mark":
                    yield [(part.start, parts[1].end if parts[1].text == "+" else part.end, "")]

    def transposes(self) -> Iterator[Edit]:
        for term in self.terms:
            for first, last in self.factors(term):
                if last.scripts and last.scripts[-1].spelling.removeprefix("^") in _TRANSPOSES:
                    yield [(last.scripts[-1].start, last.end, "")]
                    for _, after in self.factors(term):
                        if after is not last and not after.script("^"):
                            moved = after.end, after.end, self.written.of(last.scripts[-1])
                            yield [(last.scripts[-1].start, last.end, ""), moved]
                elif not last.script("^") and last.kind != "number" and not is_prefix(first):
                    yield [(last.end, last.end, r"^\top")]

    def names(self, same_letter: bool) -> Iterator[Edit]:
        """One name in place of another that is written nearby."""
        of = self.written.of
        found = [each for side in self.sides for each in pieces(side) if not is_prefix(each)]
        found = [each for each in found if each.scripts or each not in self.indexing]
        for old in (each for each in pieces(self.side) if each in found):
            kin = (
                new for new in dict.fromkeys(found) if new != old and (new.base == old.base) == same_letter
            )
            yield from ([self.put(old, of(new))] for new in kin if _operations(new) == _operations(old))

    def chances(self) -> Iterator[Edit]:
        """A probability in place of that of the opposite event."""
        for node in self.nodes:
            if node.kind == "number" and node.text.startswith("0.") and node is not self.side:
                opposite = str(1 - Decimal(node.text)).partition(".")[2]
                yield [self.put(node, self.written.of(node).removesuffix(node.text[2:]) + opposite)]

    def functions(self) -> Iterator[Edit]:
        """A logarithm that was lost or kept, or a sum for a product."""
        of = self.written.of
        for term in self.terms:
            for first, last in self.factors(term):
                if first.word in ("log", "ln"):
                    yield [(first.start, first.end, "")]
                elif is_series(first):
                    yield [(first.start, first.base.end, r"\prod" if first.word == r"\sum" else r"\sum")]
                elif first.kind != "number":
                    yield [self.put(_stretch(first, last), rf"\log{_brackets(of(first, last))}")]

    # What was left out

    def with_factor(self, term: Node, factor: str, divisor: str = "") -> Edit:
        of = self.written.of
        scale = rf"\frac{{{factor or 1}}}{{{divisor}}}" if divisor else factor
        if term.text == "1" and term.kind == "number":
            return [self.put(term, scale)]
        if divisor and not factor and not any(map(is_prefix, term.items("term"))) and term.kind != "fraction":
            return [self.put(term, rf"\frac{{{of(term)}}}{{{divisor}}}")]
        if term.kind == "fraction" and not is_derivative(term) and bool(factor) != bool(divisor):
            return self.with_factor(term.parts[bool(divisor)], factor or divisor)
        first = term.items("term")[0]
        is_glued = (first.base.kind in ("number", "brackets") and not scale.endswith(("}", ")"))) or (
            first.kind == "fraction" and scale.isdigit()
        )
        needs_dot = is_glued and not (scale.isdigit() and first.base.kind == "brackets")
        return [self.put(term, scale + (r" \cdot " if needs_dot else " ") + self.bracketed(term))]

    def with_term(self, whole: Node, term: str) -> Edit:
        return [self.put(whole, f"{self.written.of(whole)} {term}")]


def _joined(first: str, second: str) -> str:
    """A letter must not run into a command before it."""
    return first + " " * bool(second[:1].isalpha() and re.search(r"\\[A-Za-z]+$", first[-30:])) + second


def is_derivative(piece: Node) -> bool:
    below = piece.base.parts[1].items("term")[0].word if piece.base.kind == "fraction" else ""
    return below in ("d", r"\partial") and bool(as_derivative(piece))


def _stretch(first: Node, last: Node) -> Node:
    return first if first is last else Node("term", "", (), first.start, last.end)


def _brackets(text: str) -> str:
    is_tall = any(command in text for command in ("frac", r"\sum", r"\prod", r"\int"))
    return rf"\left({text}\right)" if is_tall else f"({text})"


def _operations(piece: Node) -> tuple[Node | None, bool]:
    """What is done to a name, beyond its indices."""
    return piece.script("^"), Node("mark", "!") in piece.parts


def _is_within(part: Node, whole: Node) -> bool:
    return part is not whole and part in whole.walk() and whole.start <= part.start < whole.end
