"""Means, variances, covariances, deviations and correlations, as they are written."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import sympy
from sympy import Expr

from derive.probability.questions import Covariance, Mean
from derive.reading.errors import Unreadable
from derive.reading.expressions.arithmetic import elementary
from derive.reading.expressions.chance import chances, outcomes
from derive.reading.expressions.chance.asking import ask
from derive.reading.expressions.chance.scope import ModelScope
from derive.reading.symbols.facts import MOMENTS, arguments, calls, pieces
from derive.reading.symbols.names import letters, stem
from derive.reading.symbols.tensors import Tensor
from derive.reading.syntax import Node, first_place, joined


def reach(
    head: Node, bracket: Node | None, rest: Sequence[Node], scope: ModelScope
) -> tuple[Tensor, Sequence[Node]] | None:
    """A moment that no bracket closes, as in E XY, E|X| or E(X − μ)², and what is left after it."""
    if bracket is not None:
        is_open = chances.is_expectation(head, bracket, scope) and _takes_power(head, bracket, scope)
    else:
        is_open = bool(rest) and rest[0].kind != "mark" and _is_operator(head, rest[0], scope)
    if not is_open:
        return None
    run = list(takewhile(lambda each: each.kind != "mark" and each.word not in MOMENTS, rest)) or rest[:1]
    ways = (f"{head.spelling} is of the whole product", f"{head.spelling} is of one factor")
    if bracket or not any(map(scope.census.is_random, run[1:])) or scope.choose(("reach", head.start), *ways):
        run = run[:1]
    return _read(head, Node("brackets", "((", (joined("term", run),)), scope), rest[len(run) :]


def _is_operator(head: Node, after: Node, scope: ModelScope) -> bool:
    """A plain E is one only before something that has a law."""
    is_plain_mean = head.word == "E" and scope.laws.is_mentioned(after)
    return stem(head) not in scope.survey.functions and (len(head.word) > 1 or is_plain_mean)


def _takes_power(head: Node, bracket: Node, scope: ModelScope) -> bool:
    """In E(X − μ)², the brackets may be those that the power needs."""
    content = bracket.base.parts[0]
    if MOMENTS[head.word] != "mean" or not bracket.script("^") or content.kind not in ("sum", "fraction"):
        return False
    key, inside = ("power", head.start), f"the power of {bracket.base.spelling} is inside the mean"
    if bracket.base.text == "((":
        return not scope.choose(key, inside, f"the power of {bracket.base.spelling} is outside the mean")
    return scope.choose.excuse(key, f"{inside}: add brackets")


def read(head: Node, bracket: Node, scope: ModelScope) -> Tensor | None:
    return _read(head, bracket, scope) if chances.is_expectation(head, bracket, scope) else None


def _read(head: Node, bracket: Node, scope: ModelScope) -> Tensor:
    chances.refuse_prime(head)
    found = arguments(bracket)
    bar = first_place(mark == "|" for mark, _ in found)
    nodes, given = [node for _, node in found[:bar]], [node for _, node in found[bar:]]
    if Node("mark", ";") in bracket.base.parts[0].items("list") and any(map(scope.census.is_random, given)):
        raise Unreadable(f"the semicolon of {bracket.spelling} may stand for a bar, or for an indicator")
    inside = quantities(nodes, scope)
    given += _under_the_sign(head, nodes, scope)
    _check_randomness(inside, bracket, scope)
    value = _moment(MOMENTS[head.word], inside, given, scope)
    if value is None:
        raise Unreadable(f"{head.spelling} has the wrong number of arguments")
    exponent = head.script("^")
    return value.map(lambda entry: elementary.power(entry, scope.scalar(exponent))) if exponent else value


def quantities(nodes: Sequence[Node], scope: ModelScope) -> list[Tensor]:
    with scope.laws.inside_question(nodes):
        return [scope.value(node) for node in nodes]


def _moment(kind: str, inside: list[Tensor], given: Sequence[Node], scope: ModelScope) -> Tensor | None:
    def covariance(first: Expr, second: Expr) -> Expr:
        return ask(Covariance, [first, second], given, scope)

    if len(inside) not in {"covariance": (1, 2), "correlation": (2,)}.get(kind, (1,)):
        return None
    if kind == "mean":
        return inside[0].map(lambda entry: ask(Mean, [entry], given, scope))
    first, second = scope.shapes.fresh(inside[0]), scope.shapes.fresh(inside[-1])
    if any(len(each.axes) > (kind in ("variance", "covariance")) for each in inside):
        raise Unreadable(f"the {kind} of {scope.shapes.describe(first)} is not known")
    value = covariance(first.entry, second.entry)
    if kind == "correlation":
        spreads = covariance(first.entry, first.entry) * covariance(second.entry, second.entry)
        return Tensor(elementary.divide(value, sympy.sqrt(spreads)))
    return Tensor(
        sympy.sqrt(value) if kind == "deviation" else value,
        *(next(iter(each.axes), None) for each in (first, second)),
    )


def _under_the_sign(head: Node, nodes: Sequence[Node], scope: ModelScope) -> list[Node]:
    """A subscript names what is averaged over, or a parameter. The other variables are held fixed."""
    if (below := head.script("_")) is None:
        return []
    if below.kind == "relation" and below.parts[1].text == "sim" and scope.laws.is_mentioned(below.parts[0]):
        below = (
            below.parts[0] if (below.parts[0], below.parts[2]) in scope.survey.facts.distributions else below
        )
    elif len(parts := below.items("term")) == 2 and parts[0].word == "p" and parts[1].kind == "brackets":
        _check_density(parts[0], scope)
        below = parts[1].parts[0]
    over, *bar = below.operands("condition")
    given = [each for side in bar for each in side.operands("list")]
    census, named = scope.census, {each.lower() for each in letters(over)}
    written = scope.survey.facts.pieces_under(*nodes)
    random = [each for each in written if census.is_random(each)]
    if over.word in ("theta", "mu", "lambda") and not any(
        scope.survey.letter(each) == over.word for each in random
    ):
        if any(over.word in letters(side) for law in scope.survey.facts.distributions for side in law):
            return [*given, over]
        signs = (call[0] for call in scope.survey.calls if chances.is_expectation(*call, scope))
        has_others = any(each.script("_") != below for each in signs if scope.survey.is_in_claim(each))
        if has_others or any(map(scope.laws.is_mentioned, nodes)):
            raise Unreadable(f"nothing says how the law depends on {over.spelling}")
        return given
    if over == Node("name", "p") and not bar:
        return []
    if over.kind == "relation" or not named or not named <= {each.lower() for each in scope.laws.random}:
        raise Unreadable(f"nothing says what {head.spelling} averages over: give the law with ∼")
    if random and not any(_is_named(each, over, scope) for each in random):
        raise Unreadable(f"in {head.spelling}, {over.spelling} may be averaged over, or be held fixed")
    random = [each for each in random if not _is_averaged_within(each, nodes, scope)]
    outer = [
        replace(each, parts=each.parts[:1] + tuple(one for one in each.scripts if one.text == "_"))
        if each.scripts
        else each
        for each in random
    ]
    outer = [each.base if len(each.parts) == 1 and each.kind == "piece" else each for each in outer]
    held = [each for each in outer if not _is_named(each, over, scope) and each not in given]
    if held:
        scope.caveats.minor_doubt(
            f"{head.spelling} does not say what becomes of {held[0].spelling}: use a bar"
        )
    return [*given, *dict.fromkeys(held)]


def _check_density(density: Node, scope: ModelScope) -> None:
    """A p with a script is the law of the model only if the claim has no other, and the givens name none."""
    others = {each for each, _ in scope.survey.calls if each.word == "p"} - {density}
    own = letters(density) - {"p"}
    stated = set().union(*(letters(side) for law in scope.survey.facts.distributions for side in law))
    if density.scripts and (others or (stated and not (own and own <= stated))):
        raise Unreadable(f"nothing says which law {density.spelling} is: give it with ∼")


def _is_named(piece: Node, over: Node, scope: ModelScope) -> bool:
    """X names all of its family, and so does a run of its members. X₁ does not name X₂, nor X its twin X′."""
    own = scope.reference(piece)
    is_run = any(each.is_dots or each == Node("mark", ":") for each in over.walk())
    return any(
        each.name.letter.lower() == own.name.letter.lower()
        and (
            is_run
            or (each.name.marks, each.indices) == (own.name.marks, own.indices)
            or not (each.name.marks or each.indices or {"'", "_tilde", "^*"} & set(own.name.marks))
        )
        for each in map(scope.reference, pieces(over))
    )


def _is_averaged_within(piece: Node, nodes: Sequence[Node], scope: ModelScope) -> bool:
    """As Y is in E_X[E[Y | X]], in E_X[P(Y > 0 | X)] and in E_X[E_Y[XY]]."""
    for head, bracket in (call for node in nodes for call in calls(node)):
        is_mean = chances.is_expectation(head, bracket, scope)
        if is_mean or chances.is_probability(head, bracket, scope):
            below, subjects = head.script("_"), chances.sides(Node("name", "E"), bracket, scope)[0]
            over = below.operands("condition")[0] if below and is_mean else piece
            is_inside = any(each is piece for node in (*subjects, head) for each in node.walk())
            if piece is head or (is_inside and piece.word.lower() in map(str.lower, letters(over))):
                return True
    return False


def _check_randomness(inside: Sequence[Tensor], bracket: Node, scope: ModelScope) -> None:
    whole = sympy.Tuple(*(each.entry for each in inside))
    if scope.laws.names_in(whole) or outcomes.names_in(whole, scope) or not whole.free_symbols:
        return
    for letter in sorted(map(scope.laws.letter, whole.free_symbols & whole.atoms(sympy.Symbol))):
        if letter.islower() and letter.upper() in scope.laws.letters:
            scope.caveats.doubt(f"in {bracket.spelling}, {letter} may stand for {letter.upper()}")
    if not scope.laws.random:
        raise Unreadable(
            f"nothing says what is random in {bracket.spelling}: use a capital, or give its law with ∼"
        )
    if not whole.has(sympy.Sum, sympy.Integral) and not chances.has_question(bracket, scope):
        scope.caveats.doubt(f"nothing says what is random in {bracket.spelling}")
