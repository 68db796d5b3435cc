"""How much it means that an edit mends a link. Its kind has a weight, and these tables say where that is too much."""

from __future__ import annotations

from collections.abc import Callable

from derive.proofreading.judge.mends import Mend, ends_proof, is_calculus
from derive.proofreading.judge.rounding import is_figure
from derive.proofreading.judge.trial import ALGEBRA, UNKNOWN
from derive.proofreading.terms import is_name, is_numeric, is_quantity
from derive.proofreading.terms.term import ONE, Term, negate, symbol
from derive.proofreading.worlds import is_capital

SMALL = 12  # nodes, of a side that may be an equation about one quantity
_OPEN = frozenset(("defines", "supposes", "restricted"))  # cues of what need not follow from anything


def weight(mend: Mend) -> int:
    if any(test(mend) for test in _NO_EVIDENCE):
        return 0
    if any(test(mend) for test in _WEAK):
        return 1
    if mend.trial.premise:
        return _of_equation(mend)
    if mend.link.is_opening and mend.trial.restates:
        return _of_restatement(mend)
    return mend.edit.weight + (is_calculus(mend.trial) and mend.edit.kind != "term")


def _of_equation(mend: Mend) -> int:
    cues, sides, marks = mend.task.cues, mend.sides, mend.trial.rules[-1].fact.marks
    is_copy = {each.spelling for each in sides} == {each.spelling for each in mend.trial.comparison.premise}
    is_derived = cues & {"concludes", "follows", "optimum", "solves"} and not cues & _OPEN
    is_small = sides[0].size + sides[1].size < 5 and "implied" not in cues
    if is_copy or is_small or not is_derived or "restricted" in marks:
        return 0
    return mend.edit.weight if "previous" in marks or mend.edit.kind == "sign" else 1


def _of_restatement(mend: Mend) -> int:
    cues, (left, right) = mend.task.cues, mend.sides
    if not mend.side or cues & _OPEN or "restricted" in mend.trial.marks or is_numeric(right):
        return 0
    if ends_proof(mend.trial, mend.task):
        return mend.edit.weight + (mend.edit.kind == "letter" and mend.edit.old is mend.written)
    # Two cases of one thing are often written alike but for a sign or a factor, and often in one line of prose.
    is_rewritten = _skeleton(left) != _skeleton(right) and right.size > 5 and "display" in cues
    is_concluded = cues & {"concludes", "follows", "chain"} or _has_little_in_common(left, right)
    return mend.edit.weight * bool(is_rewritten and mend.trial.is_near and is_concluded)


def _has_little_in_common(left: Term, right: Term) -> bool:
    """Two long formulas that agree in value, though in few of their parts, do not do so by chance."""
    first, second = ({each.spelling for each in side.walk() if each.size > 3} for side in (left, right))
    return min(left.size, right.size) > SMALL and len(first & second) < min(len(first), len(second)) / 2


def _skeleton(term: Term) -> str:
    """Its spelling, but for what changes nothing once an edit has made two sides agree."""
    is_first_power = term.kind == "power" and term.parts[1] is ONE
    if term.kind in ("negate", "transpose") or term.text == "abs" or is_first_power:
        return _skeleton(term.parts[0])
    inner = list(map(_skeleton, term.parts))
    return f"{term.kind}{term.text}({sorted(inner) if term.kind in ('add', 'multiply') else inner})"


def _copies_the_other_side(mend: Mend) -> bool:
    """As for P² = P, or f(x) = f(−x)."""
    new, other = mend.edit.side, mend.other
    is_invariance = other.kind == mend.written.kind == "call"  # H(2X) = H(X)
    return new is other or (other.size < SMALL and (is_invariance or _skeleton(new) == _skeleton(other)))


def _copies_a_short_definition(mend: Mend) -> bool:
    """After E[X] = p, that E[X²] = p too is news."""
    left, right = mend.sides
    is_short = right.size < SMALL and left.spelling == right.spelling
    is_told = mend.link.role == "given" and mend.edit.side.size < SMALL and not mend.trial.premise
    return mend.link.is_opening and is_name(mend.other) and (is_short or is_told)


def _leaves_a_sum_idle(mend: Mend) -> bool:
    """Then the slip is likelier on the other side."""

    def idle(side: Term) -> int:
        sums = (each for each in side.walk() if each.kind in ("sum", "product"))
        return sum(each.parts[0].text not in each.parts[1].letters for each in sums)

    return idle(mend.edit.side) > idle(mend.written)


def _rescales_what_may_be_rescaled(mend: Mend) -> bool:
    task = mend.task
    is_loose = "drops constants" in task.cues or any(each.sign == "propto" for each in task.links)
    is_set_to_zero = any(each.text == "0" for each in task.sides[2:])
    is_rescaled = mend.edit.old is mend.written and mend.edit.kind in ("factor", "logarithm", "sign")
    return is_rescaled and (is_loose or is_set_to_zero)


def _changes_what_is_not_exact(mend: Mend) -> bool:
    is_inexact = mend.trial.comparison.setting.has("argmax", "argmin") or mend.trial.has_remainder
    return is_inexact and mend.edit.kind != "sign"


def _makes_two_terms_cancel(mend: Mend) -> bool:
    def cancels(side: Term) -> bool:
        sums = ({part.spelling: part for part in each.parts} for each in side.walk() if each.kind == "add")
        return any(negate(part).spelling in parts for parts in sums for part in parts.values())

    return cancels(mend.edit.side) and not cancels(mend.written)


def _reaches_a_number(mend: Mend) -> bool:
    """Many edits make a side 0 or 1."""
    is_sign = mend.edit.kind == "sign" and "derivative" not in mend.written.kinds
    return not mend.trial.premise and (is_figure(mend.written) or (is_figure(mend.other) and not is_sign))


def _changes_a_definition(mend: Mend) -> bool:
    is_defined = mend.link.is_opening and is_name(mend.trial.sides[0]) and not mend.trial.rules
    return is_defined or mend.written.kind in ("symbol", "index")


def _changes_a_condition(mend: Mend) -> bool:
    is_small = mend.other.size + mend.edit.side.size < SMALL + 2
    return (
        mend.link.role == "condition" and not mend.trial.premise and (is_small or "solves" in mend.task.cues)
    )


def _rests_on_another_section(mend: Mend) -> bool:
    letters = (each for each in mend.trial.rules if each.left.kind in ("symbol", "index"))
    is_passing = any(each.fact.marks.isdisjoint(("near", "display", "ahead")) for each in letters)
    left, right = mend.sides
    return is_passing or (left.spelling == right.spelling and not mend.trial.is_near)


def _rests_on_values(mend: Mend) -> bool:
    left = mend.trial.sides[0]
    return mend.trial.rests_on_values(mend.link.is_opening and not (is_name(left) or is_quantity(left)))


def _makes_an_unknown_known(mend: Mend) -> bool:
    """As when E[X²] becomes E[X], which has a value."""
    comparison = mend.trial.comparison
    before, after = (comparison.left, comparison.right)[mend.side], mend.sides[mend.side]
    counts = [sum(each.kind in UNKNOWN for each in side.walk()) for side in (before, after)]
    return bool(mend.trial.rules) and counts[1] < counts[0]


def _ignores_a_known_mean(mend: Mend) -> bool:
    """E[X] = 0 is put in where it is written, but no world knows of it inside E[XY]."""
    known = (each.left for each in mend.trial.rules if each.left.kind == "moment" and is_numeric(each.right))
    remaining = mend.trial.comparison.setting.moments
    return any(mean.letters & each.letters for mean in known for each in remaining)


def _squares_what_may_be_its_square(mend: Mend) -> bool:
    edit = mend.edit
    may_be_binary = "binary" in mend.task.said and (edit.old.name or edit.new.name)
    may_project = mend.trial.comparison.setting.has_matrices and any(map(is_capital, edit.old.letters))
    return edit.kind == "exponent" and bool(may_be_binary or may_project)


def _moves_the_reach_of_an_operator(mend: Mend) -> bool:
    return mend.edit.kind == "bracket" and not mend.trial.comparison.setting.kinds <= ALGEBRA


def _swaps_what_may_be_a_number(mend: Mend) -> bool:
    setting, edit = mend.trial.comparison.setting, mend.edit
    names = (
        edit.old.letters - setting.counters if edit.kind == "order" and edit.old.kind == "multiply" else ()
    )
    return any("bold " not in each and symbol(each) not in setting.declared.shapes for each in names)


def _changes_a_free_index(mend: Mend) -> bool:
    """xₜ may well equal xₜ₋₁. But in a long step, an index that occurs nowhere else is a stray."""
    edit, setting = mend.edit, mend.trial.comparison.setting
    if edit.kind != "index" or edit.old.kind != "index":
        return False
    changed = {*edit.old.parts} ^ {*edit.new.parts}
    is_stray = edit.old.letters - mend.sides[0].letters - mend.sides[1].letters and not setting.moments
    is_counted = any(each.letters & setting.counters for each in changed)
    return not (is_counted or (is_stray and mend.other.size + edit.side.size > 2 * SMALL))


_NO_EVIDENCE: list[Callable[[Mend], bool]] = [
    _copies_the_other_side,
    _copies_a_short_definition,
    _rescales_what_may_be_rescaled,
    _changes_what_is_not_exact,
    _makes_two_terms_cancel,
    _leaves_a_sum_idle,
    _reaches_a_number,
    _changes_a_definition,
    _changes_a_condition,
]
_WEAK: list[Callable[[Mend], bool]] = [
    _rests_on_another_section,
    _rests_on_values,
    _makes_an_unknown_known,
    _ignores_a_known_mean,
    _squares_what_may_be_its_square,
    _moves_the_reach_of_an_operator,
    _swaps_what_may_be_a_number,
    _changes_a_free_index,
]
