"""Factors and terms that were left out.

An unknown number is put at each place in turn, and solved for at a few points. Its values are then compared with those
of the quantities that the author has written elsewhere.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, combinations_with_replacement, islice, product, takewhile

import sympy

from derive.algebra.givens import Givens
from derive.algebra.normal import normal_form
from derive.algebra.operators import At, Unsupported, derivative, rebuild, split_binder
from derive.checking.readings import Taken
from derive.checking.slips.edits import Edit, Editor
from derive.checking.slips.effort import Effort
from derive.probability.exact_answers import closed
from derive.probability.questions import Question
from derive.reading.claims import Goal, Statement
from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.expressions.chance.chances import is_event
from derive.reading.symbols.choices import Choices
from derive.reading.symbols.facts import EXPECTATIONS, PROBABILITIES, calls, pieces
from derive.reading.symbols.names import letters
from derive.reading.symbols.operators import is_prefix
from derive.reading.symbols.survey import bound_by, is_series
from derive.reading.syntax import Node
from derive.verdict import Slip
from derive.verify.evaluation.arithmetic import Inconclusive
from derive.verify.evaluation.operations import Evaluation
from derive.verify.evaluation.points import NoValue, Point
from derive.verify.optima import as_minimum
from derive.verify.settling import admit

HOLE, _UNKNOWN = r"\mathrm{hole}", sympy.Symbol("hole", real=True)
POINTS, DIGITS = 3, 15
MOST_PLACES, MOST_QUANTITIES, MOST_ADDENDS, MOST_TRIES = 20, 60, 12, 50
_ROUND_FACTORS = (1, 2, 10, Fraction(1, 2), Fraction(1, 10))
Place = tuple[Slip, Node]
Restate = Callable[[str], Statement | None]


@dataclass(frozen=True)
class _Guess:
    """A fraction times some quantities, over others."""

    number: Fraction
    above: tuple[str, ...] = ()
    below: tuple[str, ...] = ()
    rest: tuple[_Guess, ...] = ()  # further terms

    @property
    def cost(self) -> float:
        own = len(self.above + self.below) + 0.6 * (abs(self.number) != 1) + 0.3 * (self.number < 0)
        return own + sum(1 + each.cost for each in self.rest)

    def term(self) -> str:
        above, below = self.parts()
        size = rf"\frac{{{above or 1}}}{{{below}}}" if below else above or "1"
        return " ".join(["+-"[self.number < 0], size, *(each.term() for each in self.rest)])

    def parts(self) -> tuple[str, str]:
        numbers = abs(self.number.numerator), self.number.denominator
        above, below = (
            " ".join([str(number)] * (number != 1) + list(run))
            for number, run in zip(numbers, (self.above, self.below), strict=True)
        )
        return above, below


class Omissions:
    def __init__(
        self, editor: Editor, statement: Statement, taken: Taken, restate: Restate, effort: Effort
    ) -> None:
        self.editor, self.statement = editor, statement
        self.quantities = _quantities(editor, statement)
        goal = integrated(statement.read(Choices(taken), list(self.quantities.values())))
        self.terms = ([editor.side] * (len(editor.side.operands("sum")) > 1) + editor.terms)[:MOST_PLACES]
        places: list[Place] = [("factor", term) for term in self.terms]
        places += [("term", whole) for whole in editor.sums[:MOST_PLACES] if letters(whole)]
        self.is_solved = _gap(goal) is not None
        self.is_numeric = not letters(editor.side) or (self.is_solved and _is_constant(goal))
        solved = _solved(editor, places, goal, list(self.quantities), taken, restate, effort)
        self.found = list(solved) if self.is_solved else []

    def _edits(self, found: Iterable[tuple[_Guess, Slip, Node]]) -> Iterator[tuple[Slip, Edit]]:
        for guess, slip, place in islice(found, MOST_TRIES):
            written = self.editor.written.of(place)
            # To divide a part by itself, or to bring in the whole other side, corrects nothing.
            denominators = " ".join(
                self.editor.written.of(node.parts[1]) for node in place.walk() if node.kind == "fraction"
            )
            if slip == "term":
                undoes = len(written) > 2 and any(written in each for each in guess.above) and not guess.rest
            else:
                cancelled = [each for each in guess.below if each in written or written in each] + [
                    each for each in guess.above if each in denominators
                ]
                is_much = len(cancelled) > 1 or any(len(each) > 8 for each in cancelled)
                undoes = is_much or (bool(cancelled) and len(guess.above + guess.below) > 1)
            is_compound = len(guess.above + guess.below) + (abs(guess.number) != 1) > 1
            # Any two numbers have a ratio.
            is_chance = self.is_numeric and (is_compound or abs(guess.number) not in _ROUND_FACTORS)
            other_side = self.editor.written.of(self.editor.sides[1])
            if not (undoes or is_chance or any(other_side in each for each in guess.above if len(each) > 6)):
                yield slip, _edit(self.editor, slip, place, guess)

    def plain(self) -> Iterator[tuple[Slip, Edit]]:
        """One number or one quantity."""
        yield from self._edits(
            each for each in self.found if len(each[0].above + each[0].below) < 2 and not each[0].rest
        )
        if not self.is_solved:
            usual = (_Guess(Fraction(2)), _Guess(Fraction(1, 2)))
            yield from self._edits((guess, "factor", term) for guess in usual for term in self.terms)

    def compound(self) -> Iterator[tuple[Slip, Edit]]:
        yield from self._edits(self.found)

    def indexed(self) -> Iterator[tuple[Slip, Edit]]:
        yield from islice(
            (("factor", edit) for edit in _indexed_factors(self.editor, self.statement)), MOST_TRIES
        )

    def blind(self) -> Iterator[tuple[Slip, Edit]]:
        """Where nothing can be solved for, as in an inequality, the likeliest are simply tried."""
        names = [(text,) for text, node in self.quantities.items() if node.kind in ("name", "piece")][
            : 0 if self.is_solved else 6
        ]
        factors = [
            guess for name in names for guess in (_Guess(Fraction(1), name), _Guess(Fraction(1), (), name))
        ]
        terms = [_Guess(Fraction(sign), name) for name in ((), *names) for sign in (1, -1) if names]
        yield from self._edits((guess, "factor", term) for guess in factors for term in self.terms)
        # To add to a whole side makes many an inequality true, and idle.
        places = [
            each for each in self.editor.sums if each is not self.editor.side or not self.editor.is_bound
        ]
        yield from self._edits((guess, "term", whole) for guess in terms for whole in places)


def integrated(goal: Goal) -> Goal:
    """With closed forms where there are any, since a search cannot afford a quadrature at every try."""
    if not (goal.relation.is_Relational and goal.relation.has(sympy.Integral, Question)):
        return goal
    return replace(
        goal, relation=rebuild(goal.relation, [_closed(side, goal.givens) for side in goal.relation.args])
    )


@lru_cache(maxsize=200)
def _closed(side: sympy.Expr, givens: Givens) -> sympy.Expr:
    with suppress(Unsupported):
        side = closed(side, givens)
        return normal_form(side, givens) if side.has(sympy.Integral) else side
    return side


def _is_constant(goal: Goal) -> bool:
    gaps = [_value(Evaluation(goal.givens, point, DIGITS), _gap(goal)) for point in islice(_points(goal), 2)]
    are_chances = all(str(name).startswith("P(") for name in goal.givens.dependencies(goal.relation))
    return len(gaps) == 2 and math.isclose(*gaps) and are_chances


def _gap(goal: Goal) -> sympy.Expr | None:
    """What is 0 where the claim holds. At a smooth minimum, that is the slope."""
    if minimum := as_minimum(goal.relation, goal.givens):
        body, variable, _, _ = split_binder(minimum[0])
        _, place = minimum
        return None if body.has(sympy.Abs) else At(derivative(body, variable), (variable, place, place))
    return goal.relation.lhs - goal.relation.rhs if isinstance(goal.relation, sympy.Eq) else None


def _edit(editor: Editor, slip: str, place: Node, guess: _Guess) -> Edit:
    above, below = guess.parts()
    if slip == "term":
        return editor.with_term(place, guess.term())
    first = place.items("term")[0]
    is_number = first.kind == "number" and first.text.isdigit() and not guess.above + guess.below
    if is_number and (whole := guess.number * int(first.text)).denominator == 1 and whole > 0:
        return [editor.put(first, "" if whole == 1 and first is not place else str(whole))]
    return editor.with_factor(place, f"(-{above or 1})" if guess.number < 0 else above, below)


def _quantities(editor: Editor, statement: Statement) -> dict[str, Node]:
    """What may be missing, as text that can stand in a product."""
    written, texts = editor.written, []
    factors = (run for term in editor.terms for run in editor.factors(term))
    runs = [run for run in factors if letters(run[0]) and not is_series(run[0])]
    texts += [written.of(each) for side in editor.sides for each in pieces(side) if not is_prefix(each)]
    names = (each for side in editor.sides for each in pieces(side))
    texts += [written.of(each.base) for each in names if each.script("^") and not each.script("_")]
    nodes = [node for side in editor.sides for node in side.walk()]
    uppers = (node.script("^") for node in nodes if is_series(node))
    texts += [written.of(last) for last in uppers if last and last.kind == "name"]
    for source, node in statement.sources:
        plain = (each for each in pieces(node) if not is_prefix(each) and not each.script("^"))
        texts += [source[each.start : each.end] for each in plain]
    texts += [written.of(*run) for run in runs] + [
        editor.bracketed(each) for each in editor.sums if letters(each) and each not in editor.sides
    ]
    for operator in (node for node in nodes if is_series(node) and node.scripts):
        own, every = set(bound_by(operator)), pieces(Node("list", "", editor.sides))
        indexed = [each for each in every if own & set(each.walk()) - {each} and not is_prefix(each)]
        texts += [rf"\left({written.of(operator)} {written.of(each)}\right)" for each in indexed]
    texts += _joint(editor)
    texts = list(dict.fromkeys(texts))[:MOST_QUANTITIES]
    texts += [f"(1 - {text})" for text in texts[:12]] + [rf"\log({text})" for text in texts[:6]]
    found = {}
    for text in texts:
        try:
            found[text] = written.parse(text)
        except Unreadable:
            continue
    return found


def _joint(editor: Editor) -> Iterator[str]:
    """The probabilities of the events that are named, and the covariances of the variables."""
    of = editor.written.of
    for head, bracket in (call for side in editor.sides for call in calls(side)):
        names = list(dict.fromkeys(of(each) for each in pieces(bracket.base) if is_event(each)))
        if head.word in PROBABILITIES:
            groups = [
                *names,
                *(r" \cap ".join(each) for size in (2, 3) for each in combinations(names, size)),
            ]
            yield from (f"{of(head.base)}({each})" for each in groups)
        elif head.word in EXPECTATIONS:
            yield from (rf"\mathrm{{Cov}}({first}, {second})" for first, second in combinations(names, 2))


def _indexed_factors(editor: Editor, statement: Statement) -> Iterator[Edit]:
    """A factor with the index of a sum has no single value, so each is simply tried."""
    texts = [(each, editor.written.of(each)) for side in editor.sides for each in pieces(side)]
    texts += [
        (each, source[each.start : each.end]) for source, node in statement.sources for each in pieces(node)
    ]
    for term in editor.terms:
        around = [each for each in editor.terms if each.start <= term.start and term.end <= each.end]
        operators = (part for each in around for part in each.items("term") if is_series(part))
        bound = {name for part in operators for name in bound_by(part)}
        for text in dict.fromkeys(
            text for each, text in texts if bound & set(each.walk()) - {each} and not is_prefix(each)
        ):
            yield [editor.put(term, f"{editor.written.of(term)} \\, {text}")]


def _solved(
    editor: Editor,
    places: Sequence[Place],
    goal: Goal,
    texts: Sequence[str],
    taken: Taken,
    restate: Restate,
    effort: Effort,
) -> Iterator[tuple[_Guess, Slip, Node]]:
    points = list(islice(_points(goal), POINTS))
    table: dict[str, list[float]] = {}
    for text, quantity in zip(texts, goal.extras, strict=True):
        column = quantity is not None and [
            _value(Evaluation(goal.givens, point, DIGITS), quantity) for point in points
        ]
        if column and all(column) and set(column) != {1} and column not in table.values():
            table[text] = column
    found = []
    for slip, place in places if len(points) == POINTS else ():
        if not effort.spend(POINTS):
            break
        as_factor = slip == "factor"
        edit = (
            editor.with_factor(place, rf"{HOLE} \cdot") if as_factor else editor.with_term(place, f"+ {HOLE}")
        )
        statement = restate(editor.written.edited(edit).replace(r"\cdot \cdot", r"\cdot"))
        try:
            holed = statement and integrated(statement.read(Choices(taken)))
        except (Unreadable, ShapeMismatch, Unsupported):
            continue
        if holed and (gap := _gap(holed)) is not None:
            if _is_in_exponent(gap) and isinstance(holed.relation, sympy.Eq):
                # The first is linear.
                gaps = [sympy.log(holed.relation.lhs / holed.relation.rhs, evaluate=False), gap]
            else:
                gaps = [gap]
            start = Fraction(slip == "factor")
            tries = (
                (_hole(each, Evaluation(holed.givens, at, DIGITS), start) for each in gaps) for at in points
            )
            holes = (next(filter(None, each), 0.0) for each in tries)
            if len(values := list(takewhile(bool, holes))) == POINTS:
                guesses = list(islice(_guesses(values, table), 4))
                guesses += islice(_sums(values, table), 3) if slip == "term" else ()
                found += [(guess, slip, place) for guess in guesses]
            elif slip == "factor":  # the secant method may have been led astray
                found += [(_Guess(number), slip, place) for number in (Fraction(2), Fraction(1, 2))]
    yield from sorted(
        found,
        key=lambda each: (
            each[0].cost + 0.1 * (each[1] == "term") - 0.3 * (each[1] == "term" and each[0].number < 0)
        ),
    )


def _is_in_exponent(gap: sympy.Expr) -> bool:
    return any(each.exp.has(_UNKNOWN) for each in gap.atoms(sympy.Pow, sympy.exp))


def _points(goal: Goal) -> Iterator[Point]:
    """Points where the claim fails, since the others say nothing."""
    for seed in range(40):
        point = Point(seed, "generic", 2 + seed % 3)
        try:
            if admit(point, goal.givens, DIGITS, None) and Evaluation(goal.givens, point, DIGITS).compare(
                _gap(goal), sympy.S.Zero
            ):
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


def _hole(difference: sympy.Expr, evaluation: Evaluation, start: Fraction) -> float:
    """The value that makes the sides equal, by the secant method; 0 if none is found."""
    gap, numbers = evaluation.function_of(difference, _UNKNOWN), evaluation.numbers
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
    powers = [(text, sign) for text in table for sign in (1, -1)]
    slopes = {power: power[1] * math.log(abs(table[power[0]][0] / table[power[0]][1])) for power in powers}
    wanted = math.log(abs(values[0] / values[1]))
    for count in range(3):
        for chosen in combinations_with_replacement(powers, count):
            if abs(sum(map(slopes.__getitem__, chosen)) - wanted) > 1e-8 or len(
                {text for text, _ in chosen}
            ) < len(set(chosen)):
                continue
            rests = [
                value / math.prod(table[text][place] ** sign for text, sign in chosen)
                for place, value in enumerate(values)
            ]
            number = Fraction(rests[0]).limit_denominator(12)
            if 0 < abs(number.numerator) <= 12 and all(
                math.isclose(rest, number, rel_tol=1e-8) for rest in rests
            ):
                above, below = (tuple(text for text, sign in chosen if sign == side) for side in (1, -1))
                yield _Guess(number, above, below)


def _sums(values: Sequence[float], table: dict[str, list[float]]) -> Iterator[_Guess]:
    """One or two quantities and a number, with small whole coefficients, as in an exponent n − k − 1."""
    texts = [text for text in table if not text.startswith(("(", r"\log"))][:MOST_ADDENDS]
    for chosen in (*combinations(texts, 1), *combinations(texts, 2)):
        for weights in product((1, -1, 2, -2), repeat=len(chosen)):
            rests = [
                value - sum(weight * table[text][place] for weight, text in zip(weights, chosen, strict=True))
                for place, value in enumerate(values)
            ]
            number = round(rests[0])
            if abs(number) <= 2 and all(abs(rest - number) < 1e-8 for rest in rests):
                terms = [
                    _Guess(Fraction(weight), (text,)) for weight, text in zip(weights, chosen, strict=True)
                ]
                terms = sorted(terms, key=lambda each: each.number < 0) + [_Guess(Fraction(number))] * bool(
                    number
                )
                if len(terms) > 1:
                    yield replace(terms[0], rest=tuple(terms[1:]))
