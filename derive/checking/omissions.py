"""Factors and terms that were left out.

An unknown number is put at each place in turn, and solved for at a few points. Its values are then compared with those
of the quantities that the author has written elsewhere.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement, islice

import sympy

from derive.algebra.operators import ArgMin, Unsupported
from derive.checking.edits import Edit, Editor
from derive.checking.readings import Taken
from derive.reading.calls import is_prefix
from derive.reading.claims import Goal, Statement
from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.facts import pieces
from derive.reading.names import letters
from derive.reading.scope import Choices
from derive.reading.survey import bound_by, is_series
from derive.reading.syntax import Node
from derive.verify.arithmetic import Inconclusive
from derive.verify.evaluate import Evaluation
from derive.verify.points import NoValue, Point
from derive.verify.settling import admit
from derive.verify.verdict import Slip

HOLE, _UNKNOWN = r"\mathrm{hole}", sympy.Symbol("hole", real=True)
POINTS, DIGITS = 4, 20
MOST_PLACES, MOST_QUANTITIES, MOST_TRIES = 24, 60, 120
Restate = Callable[[str], Statement | None]


@dataclass(frozen=True)
class _Guess:
    """A fraction times some quantities, over others."""

    number: Fraction
    above: tuple[str, ...] = ()
    below: tuple[str, ...] = ()

    @property
    def cost(self) -> float:
        return len(self.above + self.below) + 0.6 * (abs(self.number) != 1) + 0.3 * (self.number < 0)

    def parts(self) -> tuple[str, str]:
        numbers = abs(self.number.numerator), self.number.denominator
        above, below = (" ".join([str(number)] * (number != 1) + list(run)) for number, run in zip(numbers, (self.above, self.below), strict=True))
        return above, below


def edits(editor: Editor, statement: Statement, taken: Taken, restate: Restate) -> Iterator[tuple[Slip, Edit]]:
    quantities = _quantities(editor, statement)
    goal = statement.read(Choices(taken), list(quantities.values()))
    terms = list({id(each): each for each in (*(side for side in editor.sides if side.kind == "sum"), *editor.terms)}.values())[:MOST_PLACES]
    places = [("factor", term) for term in terms] + [("term", whole) for whole in editor.sums[:MOST_PLACES]]
    if isinstance(goal.relation, sympy.Eq) and not goal.relation.has(ArgMin):
        found = list(_solved(editor, places, goal, list(quantities), taken, restate))
    else:
        names = [text for text, node in quantities.items() if node.kind in ("name", "piece")][:6]
        simple = [_Guess(Fraction(2)), _Guess(Fraction(1, 2)), *(_Guess(Fraction(1), (name,)) for name in names)]
        found = [(guess, "factor", term) for guess in simple for term in terms]
        found += [(_Guess(Fraction(sign), guess.above), "term", whole) for guess in (simple[0], *simple[2:]) for sign in (1, -1) for whole in editor.sums]
        found += [(_Guess(Fraction(1), (), (name,)), "factor", term) for name in names for term in terms]
    for guess, slip, place in found[:MOST_TRIES]:
        yield ("factor" if slip == "factor" else "term"), _edit(editor, slip, place, guess)
    yield from islice((("factor", edit) for edit in _indexed_factors(editor, statement)), MOST_TRIES // 2)


def _edit(editor: Editor, slip: str, place: Node, guess: _Guess) -> Edit:
    above, below = guess.parts()
    if slip == "term":
        return editor.with_term(place, "+-"[guess.number < 0] + " " + (rf"\frac{{{above or 1}}}{{{below}}}" if below else above or "1"))
    first = place.items("term")[0]
    if first.kind == "number" and first.text.isdigit() and not guess.above + guess.below and (whole := guess.number * int(first.text)).denominator == 1 and whole > 0:
        return [editor.put(first, "" if whole == 1 and first is not place else str(whole))]
    return editor.with_factor(place, f"(-{above or 1})" if guess.number < 0 else above, below)


def _quantities(editor: Editor, statement: Statement) -> dict[str, Node]:
    """What may be missing, as text that can stand in a product."""
    written, texts = editor.written, []
    runs = [run for term in editor.terms for run in editor.factors(term) if letters(run[0]) and not is_series(run[0])]
    texts += [written.of(each) for side in editor.sides for each in pieces(side) if not is_prefix(each)]
    texts += [written.of(each.base) for side in editor.sides for each in pieces(side) if each.script("^") and not each.script("_")]
    texts += [written.of(last) for node in editor.nodes if is_series(node) and (last := node.script("^")) and last.kind == "name"]
    for source, node in statement.sources:
        texts += [source[each.start : each.end] for each in pieces(node) if not is_prefix(each) and not each.script("^")]
    texts += [written.of(*run) for run in runs] + [editor.bracketed(each) for each in editor.sums if letters(each) and each not in editor.sides]
    for operator in (node for node in editor.nodes if is_series(node) and node.scripts):
        indexed = [each for each in pieces(Node("list", "", editor.sides)) if set(bound_by(operator)) & set(each.walk()) - {each}]
        texts += [rf"\left({written.of(operator)} {written.of(each)}\right)" for each in indexed if not is_prefix(each)]
    texts = list(dict.fromkeys(texts))[:MOST_QUANTITIES]
    texts += [f"(1 - {text})" for text in texts[:12]] + [rf"\log({text})" for text in texts[:6]]
    found = {}
    for text in texts:
        try:
            found[text] = written.parse(text)
        except Unreadable:
            continue
    return found


def _indexed_factors(editor: Editor, statement: Statement) -> Iterator[Edit]:
    """A factor with the index of a sum has no single value, so each is simply tried."""
    texts = [(each, editor.written.of(each)) for side in editor.sides for each in pieces(side)]
    texts += [(each, source[each.start : each.end]) for source, node in statement.sources for each in pieces(node)]
    for term in editor.terms:
        around = [each for each in editor.terms if each.start <= term.start and term.end <= each.end]
        bound = {name for each in around for part in each.items("term") if is_series(part) for name in bound_by(part)}
        for text in dict.fromkeys(text for each, text in texts if bound & set(each.walk()) - {each} and not is_prefix(each)):
            yield [editor.put(term, f"{editor.written.of(term)} \\, {text}")]


def _solved(editor: Editor, places: Sequence[tuple[str, Node]], goal: Goal, texts: Sequence[str], taken: Taken, restate: Restate) -> Iterator[tuple[_Guess, str, Node]]:
    points = list(islice(_points(goal), POINTS))
    table: dict[str, list[float]] = {}
    for text, quantity in zip(texts, goal.extras, strict=True):
        column = quantity is not None and [_value(Evaluation(goal.givens, point, DIGITS), quantity) for point in points]
        if column and all(column) and max(column) != min(column) and column not in table.values():
            table[text] = column
    found = []
    for slip, place in places if len(points) == POINTS else ():
        edit = editor.with_factor(place, rf"{HOLE} \cdot") if slip == "factor" else editor.with_term(place, f"+ {HOLE}")
        statement = restate(editor.written.edited(edit).replace(r"\cdot \cdot", r"\cdot"))
        try:
            holed = statement and statement.read(Choices(taken))
        except (Unreadable, ShapeMismatch, Unsupported):
            continue
        if holed and isinstance(holed.relation, sympy.Eq):
            values = [_hole(holed, point, Fraction(slip == "factor")) for point in points]
            found += [(guess, slip, place) for guess in _guesses(values, table)]
    yield from sorted(found, key=lambda each: each[0].cost + 0.1 * (each[1] == "term") - 0.3 * (each[1] == "term" and each[0].number < 0))


def _points(goal: Goal) -> Iterator[Point]:
    """Points where the claim fails, since the others say nothing."""
    for seed in range(40):
        point = Point(seed, "generic", 2 + seed % 3)
        try:
            if admit(point, goal.givens, DIGITS, None) and not Evaluation(goal.givens, point, DIGITS).holds(goal.relation):
                yield point
        except (NoValue, Inconclusive):
            continue


def _value(evaluation: Evaluation, quantity: sympy.Expr) -> float:
    """0 where there is none."""
    try:
        value = float(evaluation.numbers.rounded(evaluation.value(quantity)))
    except (NoValue, Inconclusive):
        return 0.0
    return value if 1e-50 < abs(value) < 1e50 else 0.0


def _hole(goal: Goal, point: Point, start: Fraction) -> float:
    """The value that makes the sides equal, by the secant method; 0 if none is found."""
    evaluation = Evaluation(goal.givens, point, DIGITS)
    gap, numbers = evaluation.function_of(goal.relation.lhs - goal.relation.rhs, _UNKNOWN), evaluation.numbers
    try:
        last, place = numbers.rounded(start), numbers.rounded(start + Fraction(1, 8))
        last_gap = numbers.rounded(gap(last))
        for _ in range(14):
            here = numbers.rounded(gap(place))
            if here == last_gap or abs(place) > 10**6:
                break
            last, last_gap, place = place, here, place - here * (place - last) / (here - last_gap)
            if abs(place - last) <= abs(place) / 10**12:
                return float(place)
    except (NoValue, Inconclusive):
        pass
    return 0.0


def _guesses(values: Sequence[float], table: dict[str, list[float]]) -> Iterator[_Guess]:
    """The simplest products that have these values, up to a small fraction."""
    if not all(values):
        return
    powers = [(text, sign) for text in table for sign in (1, -1)]
    slopes = {power: power[1] * math.log(abs(table[power[0]][0] / table[power[0]][1])) for power in powers}
    wanted = math.log(abs(values[0] / values[1]))
    for count in range(3):
        for chosen in combinations_with_replacement(powers, count):
            if abs(sum(map(slopes.__getitem__, chosen)) - wanted) > 1e-8:
                continue
            rests = [value / math.prod(table[text][place] ** sign for text, sign in chosen) for place, value in enumerate(values)]
            number = Fraction(rests[0]).limit_denominator(12)
            if 0 < abs(number.numerator) <= 12 and all(math.isclose(rest, number, rel_tol=1e-8) for rest in rests):
                yield _Guess(number, *(tuple(text for text, sign in chosen if sign == side) for side in (1, -1)))
                return


def values(exact: str, shown: str) -> list[str]:
    """The true value of a numerical side, written as the author wrote theirs."""
    value = Fraction(exact) if exact.lstrip("-")[:1].isdigit() else None
    mark = next((each for each in ("{,}", ",", ".") if each in shown), None)
    if value is None:
        return []
    found = [str(value) if value.denominator == 1 else rf"\frac{{{value.numerator}}}{{{value.denominator}}}"] * ("." not in exact)
    if mark is None:
        return found
    digits = len(shown.partition(mark)[2]) - len(shown.partition(mark)[2].lstrip("0123456789"))
    scale, unit = (100, r"\%") if "%" in shown else (1, "")
    return [f"{float(value * scale):.{places}f}".replace(".", mark) + unit for places in range(digits, digits + 4)] + found
