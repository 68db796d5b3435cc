"""What the author is shown: why a link holds, the counterexample and the correction, or the one thing to declare."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from derive.proofreading.context import tidy
from derive.proofreading.judge import constants, exact, writing
from derive.proofreading.judge.attempts import Attempt
from derive.proofreading.judge.comparison import Comparison
from derive.proofreading.judge.edits import KINDS
from derive.proofreading.judge.meanings import Meanings
from derive.proofreading.judge.mends import Mend, is_mended, with_fewest_rules
from derive.proofreading.judge.outcomes import Outcome, unchecked
from derive.proofreading.judge.rounding import is_figure
from derive.proofreading.judge.trial import Trial
from derive.proofreading.judge.writing import Pen
from derive.proofreading.terms import Side, reading_of, side_of
from derive.proofreading.terms.term import BINDERS, Term
from derive.proofreading.worlds import NO_VALUE, Point

LONGEST_NAME = 60
_LOOSE = {"propto": "the ratio of the sides is constant", "shifted": "the sides differ by a constant"}
_DECLARABLE = ("call", "opaque", "symbol", "index", "probability", "moment")
_UNDEFINABLE = re.compile(r"^d$|dots|\.\.|\\(?:partial|int|sum|prod|begin)")


def confirmed(trial: Trial) -> Outcome:
    comparison = trial.comparison
    if trial.premise:
        reason = (
            "it solves the earlier equation" if trial.is_converse else "it follows from the earlier equation"
        )
    elif trial.supposing:
        return Outcome("tested", "it holds if {}", [trial.supposing], trial.uses)
    elif trial.has_remainder:
        reason = "the sides agree but for their constants and remainders"
    elif comparison.sign in _LOOSE:
        reason = _LOOSE[comparison.sign]
    elif (
        comparison.sign == "="
        and not comparison.setting.has_matrices
        and exact.are_equal(comparison.left, comparison.right)
    ):
        return Outcome("proved", "the two sides have one normal form", uses=trial.uses)
    elif constants := _constants(comparison):
        return Outcome("tested", "it holds if these are not random: {}", [constants], trial.uses)
    elif comparison.setting.letters:
        reason = "it holds at every point that was tried"
    else:
        reason = "it holds to the digits that are shown"
    return Outcome("tested", reason, uses=trial.uses)


def _constants(comparison: Comparison) -> str:
    """The letters in a moment that were taken to be constant."""
    setting, random = (
        comparison.setting,
        comparison.held.world.style.random if comparison.held else frozenset(),
    )
    inside = {name for each in setting.moments for name in each.parts[2].letters | each.parts[-1].letters}
    return ", ".join(map(writing.name_shown, sorted(inside & setting.letters - random - {*setting.indices})))


def refuted(trial: Trial, sides: Sequence[Side], reason: str, mend: Mend | None) -> Outcome:
    if mend and mend.trial is trial:
        trial = (mend := with_fewest_rules(mend)).trial
    comparison, pen = trial.comparison, Pen(sides, trial.readings)
    point = _round_point(comparison)
    values = writing.values_shown(point, comparison.left, comparison.right)
    outcome = Outcome("refuted", reason, [], trial.uses, writing.place_of(point, pen), values)
    is_result = (
        is_figure(trial.sides[1]) and not comparison.setting.letters and comparison.sign in ("=", "approx")
    )
    if mend:
        may_be_right = "theorem" in trial.marks and trial.restates  # the slip may be in the theorem
        outcome.slip = KINDS[mend.edit.kind][1]
        outcome.hint = None if may_be_right else _hint(mend, list(sides), pen)
    elif is_result and trial.sides[0].kind != "number" and re.fullmatch(r"-?[\d.]+", values[0]):
        is_exact = float(values[0]) == round(point.number(comparison.left), 12)
        outcome.hint = writing.relation(sides[0].text, "=" if is_exact else "approx", values[0])
    return outcome


def _round_point(comparison: Comparison) -> Point:
    """One at which it fails, with values of two digits if that can be had."""
    world = (found := comparison.screens[-1]).world
    for seed in range(3) if world.spread == "unit" else ():
        with suppress(*NO_VALUE):
            point = comparison.point(world.style, world.kept["shapes"], seed, "round")
            if comparison.state_at(point, comparison.left, comparison.right) == "fails":
                return point
    return found


def _hint(mend: Mend, sides: list[Side], pen: Pen) -> str | None:
    """It is read again, so that what is shown is what holds."""
    reading = mend.trial.readings[mend.side]
    for side in map(side_of, pen.spliced(sides[mend.side], reading, mend.edit.old, mend.edit.new)):
        if side.node and is_mended(
            mend.trial, mend.side, reading_of(reading.habits, reading.flipped).term(side.node)
        ):
            sides[mend.side] = side
            return writing.relation(sides[0].text, mend.link.sign, sides[1].text)
    return None


def undecided(meanings: Meanings, sides: Sequence[Side], sign: str, attempt: Attempt | None) -> Outcome:
    if problem := next((each.problem for each in sides if not each.node), ""):
        return unchecked("a side cannot be read: {}", problem)
    if attempt and attempt.unsure and attempt.unsure.supposing:
        return unchecked("it holds if {}, which the document does not say", attempt.unsure.supposing)
    if sign == "approx":
        return unchecked("how close the sides should be is not said")
    if attempt and not attempt.is_complete:
        return unchecked("it takes more work than a step is allowed")
    if name := _unexplained(meanings, sides):
        return unchecked("nothing says what {} is: add the comment `derive: given {} = …`", name, name)
    return unchecked("it may rest on a fact in the text: add that as a comment `derive: given …`")


def _unexplained(meanings: Meanings, sides: Sequence[Side]) -> str:
    """What only one side has, even with the definitions written out, and no fact nearby is about."""
    terms, readings = zip(*map(meanings.read, sides), strict=True)
    rules = [each for each in meanings.rules() if "near" in each.fact.marks or each.left.kind != "moment"]
    pen, defined = Pen(sides, readings), {each.left.name or each.left for each in rules}
    for side, other in (terms, terms[::-1]):
        variables = {each.parts[0].name for each in side.walk() if each.kind == "derivative"}
        shared = other.letters.union(variables, *(each.right.letters for each in rules))
        for term in (each for each in _quantities(side) if each.letters <= side.letters):
            is_lone = term.name not in shared if term.name else term not in other.walk()
            text = tidy(pen.written(term) if term.name else pen.texts.get(term, ""))
            is_definable = 0 < len(text) < LONGEST_NAME and not _UNDEFINABLE.search(text)
            if is_lone and is_definable and (term.name or term) not in defined:
                return text
    return ""


def _quantities(term: Term) -> Iterator[Term]:
    """What a given could define. A subscript, a limit, or a part of what is not understood, is no such thing."""
    if term.kind in _DECLARABLE and not constants.is_remainder(term):
        yield term
    is_elsewhere = term.kind == "derivative" and term.parts[0] is not term.parts[2]
    if term.kind not in ("index", "opaque", "probability") and not is_elsewhere:
        inner = term.parts[1:2] if term.kind in BINDERS else term.parts[term.kind == "call" :]
        yield from (each for part in inner for each in _quantities(part))
