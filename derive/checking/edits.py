"""Small changes to the text of a formula, each of the kind that undoes one slip."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

from derive.reading import calculus
from derive.reading.calls import is_prefix
from derive.reading.facts import PROBABILITIES, pieces
from derive.reading.names import is_small_latin, letters, stem, superscript_index
from derive.reading.survey import bound_by, is_series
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
            gap = " " * (text[:start][-1:].isalpha() and new[:1].isalpha())
            text = text[:start] + gap + new + " " * (new[-1:].isalpha() and text[end:][:1].isalpha()) + text[end:]
        return " ".join(text.split())


class Editor:
    """The right side is tried before the left, and outer parts before inner ones."""

    def __init__(self, written: Written, left: Node, sign: Node, right: Node) -> None:
        self.written, self.sign, self.sides = written, sign, (right, left)
        self.arguments: set[int] = set()  # the nodes that TeX takes as an argument
        self.sums = [each for side in self.sides for each in self._quantities(side)]
        self.terms = [term for each in self.sums for term in each.operands("sum")]
        self.nodes = [node for side in self.sides for node in side.walk()]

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
                    is_event = before is not None and before.word in PROBABILITIES and piece.base.kind == "brackets"
                    if not is_event and not _is_derivative(piece):
                        inner = [] if piece.base.kind == "accent" else list(piece.base.parts[: 1 if piece.base.kind == "root" else None])
                        power = piece.script("^")
                        is_power = power and power.spelling not in _TRANSPOSES and not superscript_index(power) and not is_series(piece)
                        inner += [power] if power and is_power else []
                        self.arguments |= {id(each) for each in inner if piece.base.kind not in ("brackets", "table") or each is power}
                        waiting += inner

    def put(self, node: Node, new: str) -> Change:
        is_bare = id(node) in self.arguments or self.written.text[: node.start].rstrip()[-1:] in ("^", "_")
        needs_braces = is_bare and self.written.text[: node.start].rstrip()[-1:] != "{" and len(new) > 1
        return node.start, node.end, f"{{{new}}}" if needs_braces else new

    def within(self, whole: Node, edit: Edit) -> Edit:
        """Changes inside a node, with the braces that it may then need."""
        inner = Written(self.written.of(whole), self.written.parse)
        return [self.put(whole, inner.edited([(start - whole.start, end - whole.start, new) for start, end, new in edit]))]

    def bracketed(self, node: Node) -> str:
        return _brackets(self.written.of(node)) if node.kind == "sum" else self.written.of(node)

    def factors(self, term: Node) -> list[tuple[Node, Node]]:
        """The first and last piece of each factor. A function stays with its argument."""
        found: list[tuple[Node, Node]] = []
        for piece in term.items("term"):
            last = found[-1][1] if found else None
            is_argument = last is not None and (
                (is_prefix(last) and not is_series(last)) or (piece.base.kind == "brackets" and stem(last) and last.end >= piece.start - 1 and not last.script("^"))
            )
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
            flips = [self.put(part, "+" if part.text == "-" and place else "-" * (part.text == "+")) for place, part in enumerate(parts) if part.kind == "mark"]
            flips += [(whole.start, whole.start, "-")] if parts[0].kind != "mark" and whole.text != "0" else []
            yield from (self.within(whole, [flip]) for flip in flips)
            if len(flips) > 1:
                yield self.within(whole, flips)

    def indices(self) -> Iterator[Edit]:
        scripts = [node.parts[0] for node in self.nodes if node.kind == "script" and (node.text == "_" or superscript_index(node.parts[0]))]
        operators = [node for node in self.nodes if is_series(node) and node.scripts]
        limits = [each.script("_") for each in operators]
        used = [name for each in scripts if not any(each is limit for limit in limits) for name in each.walk() if name.kind == "name" and is_small_latin(name)]
        spellings = {each.text: self.written.of(each) for each in (*used, *(name for node in operators for name in bound_by(node)))}
        for name in {id(each): each for each in used}.values():
            yield from ([self.put(name, new)] for letter, new in spellings.items() if letter != name.text)
        for script in scripts:
            if len(pair := script.operands(script.kind if script.kind in ("term", "list") else "")) == 2:
                yield self.exchanged(pair[0], pair[1])
        for term in self.terms:
            own = [name for name in used if term.start <= name.start < term.end]
            for old, new in ((old, new) for old in dict.fromkeys(name.text for name in own) for new in spellings if new != old):
                yield [self.put(name, spellings[new]) for name in own if name.text == old]
        for operator in operators:
            below, last = operator.script("_"), operator.script("^")
            if below and below.kind == "relation" and (first := below.parts[-1]).text in ("0", "1", "2"):
                yield from ([self.put(first, each)] for each in "01" if each != first.text)
            if last and last.word != r"\infty":
                ends = [self.written.of(last.parts[0])] if last.kind == "sum" else [f"{self.written.of(last)} {sign} 1" for sign in "-+"]
                ends += [self.written.of(other) for each in operators if (other := each.script("^")) and other != last]
                yield from ([self.put(last, end)] for end in dict.fromkeys(ends))

    def exchanged(self, first: Node, second: Node) -> Edit:
        return [self.put(first, self.written.of(second)), self.put(second, self.written.of(first))]

    def swaps(self) -> Iterator[Edit]:
        of = self.written.of
        for node in self.nodes:
            if node.kind in ("fraction", "binomial", "condition") and not _is_derivative(node):
                yield self.exchanged(node.parts[0], node.parts[-1])
            if node.kind == "table" and len(node.parts) > 1:
                yield self.exchanged(node.parts[0].parts[0].items("list")[0], node.parts[-1].parts[0].items("list")[0])
        for side in self.sides:
            inside = [each for each in self.sums if side.start <= each.start < side.end and each is not side]
            runs = [run for term in self.terms if side.start <= term.start < side.end for run in self.factors(term)]
            runs += [(each, each) for each in (*inside, *pieces(side))]
            runs = list({(first.start, last.end): (first, last) for first, last in runs if not is_series(first)}.values())
            names = {each: [other for other in pieces(side) if other == each] for each in pieces(side) if not is_prefix(each)}
            for first, second in combinations(names, 2):
                if len(names[first] + names[second]) > 2 and not letters(first) & letters(second) - letters(first.script("_") or first.base if first.scripts else Node("")):
                    yield [self.put(each, of(new)) for old, new in ((first, second), (second, first)) for each in names[old]]
            for one, other in sorted(combinations(runs, 2), key=lambda pair: pair[0][0].base.text != pair[1][0].base.text):
                is_apart = one[1].end <= other[0].start or other[1].end <= one[0].start
                if is_apart and of(*one) != of(*other):
                    yield [self.put(_stretch(*old), _brackets(of(*new)) if new[0].kind == "sum" and not any(old[0] is each for each in inside) else of(*new)) for old, new in ((one, other), (other, one))]

    def brackets(self) -> Iterator[Edit]:
        of = self.written.of
        for whole in self.sums:
            terms = whole.operands("sum")
            for first, last in combinations(terms, 2):
                starts = [run[0] for run in self.factors(first)] + [run[1] for run in self.factors(first) if is_prefix(run[0])]
                for start, end in [*((start, last) for start in starts), *((first, run[1]) for run in self.factors(last)[:-1])]:
                    yield [(start.start, end.end, _brackets(of(start, end)))]
                    if whole.parts[0].text == "-" and first is terms[0] and start is starts[0]:
                        yield [(whole.start, end.end, _brackets(of(whole, end)))]
                if len(first.parts) == 2 and first.kind == "fraction":
                    sign = whole.parts[whole.parts.index(last) - 1]
                    yield from ([self.put(part, f"{of(part)} {of(sign, last)}"), (sign.start, last.end, "")] for part in first.parts)
        for term in self.terms:
            parts = term.items("term")
            for place, piece in enumerate(parts):
                power = piece.scripts[-1] if piece.scripts and piece.scripts[-1].text == "^" and not is_series(piece) else None
                if piece.base.kind == "brackets" and piece.base.text in ("((", "[["):
                    content = piece.base.parts[0]
                    yield [(piece.base.start, piece.base.end, of(content))]
                    if len(inner := content.operands("sum")) > 1 and not piece.scripts:
                        yield [self.put(piece, _brackets(of(content, inner[-2])) + self.written.text[inner[-2].end : content.end])]
                for start in parts[:place] if power else ():
                    yield [(start.start, power.start, _brackets(self.written.text[start.start : power.start]))]

    def spare_factors(self) -> Iterator[Edit]:
        for term in self.terms:
            runs = self.factors(term)
            for first, last in runs if len(runs) > 1 else ():
                if not is_series(first) and not _is_derivative(first):
                    before = next((mark for mark, after in pairwise(term.parts) if after is first and mark.kind == "mark"), first)
                    yield [(before.start, last.end, "")]
            for piece in term.items("term"):
                if piece.kind == "fraction" and not _is_derivative(piece):
                    yield [self.put(piece, self.bracketed(piece.parts[0]))] if piece.parts[0].text != "1" or len(runs) == 1 else []
                if piece.kind == "root":
                    yield [self.put(piece, self.bracketed(piece.parts[0]))]
                if piece.scripts and piece.scripts[-1].text == "^" and piece.scripts[-1].parts[0].kind == "number" and not is_prefix(piece):
                    power = int(float(piece.scripts[-1].parts[0].text.replace(",", ".")))
                    yield from ([(piece.scripts[-1].start, piece.end, f"^{{{new}}}" * (new != 1))] for new in (power - 1, power + 1) if new)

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
                    yield from ([(last.scripts[-1].start, last.end, ""), (after.end, after.end, self.written.of(last.scripts[-1]))] for _, after in self.factors(term) if after is not last and not after.script("^"))
                elif not last.script("^") and last.kind != "number" and not is_prefix(first):
                    yield [(last.end, last.end, r"^\top")]

    def names(self) -> Iterator[Edit]:
        """One name or function in place of another, or a logarithm that was lost."""
        of = self.written.of
        found = [each for side in self.sides for each in pieces(side) if not is_prefix(each)]
        for old in found:
            yield from ([self.put(old, of(new))] for new in dict.fromkeys(found) if new != old)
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
        """At the end of a term if it has an index, so that it stands under the term's sum."""
        of = self.written.of
        scale = rf"\frac{{{factor or 1}}}{{{divisor}}}" if divisor else factor
        if term.text == "1" and term.kind == "number":
            return [self.put(term, scale)]
        if divisor and not factor and not any(map(is_prefix, term.items("term"))) and term.kind != "fraction":
            return [self.put(term, rf"\frac{{{of(term)}}}{{{divisor}}}")]
        first = term.items("term")[0]
        is_glued = first.base.kind in ("number", "brackets") and not scale.endswith(("}", ")")) or first.kind == "fraction" and scale.isdigit()
        return [self.put(term, scale + (r" \cdot " if is_glued and not (scale.isdigit() and first.base.kind == "brackets") else " ") + self.bracketed(term))]

    def with_term(self, whole: Node, term: str) -> Edit:
        return [self.put(whole, f"{self.written.of(whole)} {term}")]


def _is_derivative(piece: Node) -> bool:
    return piece.base.kind == "fraction" and piece.base.parts[1].items("term")[0].word in ("d", r"\partial") and bool(calculus.as_derivative(piece))


def _stretch(first: Node, last: Node) -> Node:
    return first if first is last else Node("term", "", (), first.start, last.end)


def _brackets(text: str) -> str:
    is_tall = any(command in text for command in ("frac", r"\sum", r"\prod", r"\int"))
    return rf"\left({text}\right)" if is_tall else f"({text})"
