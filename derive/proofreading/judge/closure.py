"""Steps that leave nothing open: no fact in the prose could make them true, so failing is enough for an alarm."""

from __future__ import annotations

from itertools import permutations

from derive.proofreading.context import Link, Task
from derive.proofreading.judge import constants
from derive.proofreading.judge.agreement import ORDERS
from derive.proofreading.judge.comparison import Comparison
from derive.proofreading.judge.equations import unknowns
from derive.proofreading.judge.rounding import may_be_in_other_units
from derive.proofreading.judge.trial import ALGEBRA, UNKNOWN, Trial
from derive.proofreading.terms import is_name, is_numeric, is_quantity
from derive.proofreading.terms.term import ONE, ZERO, Term, add, negate, substituted
from derive.proofreading.worlds import NO_VALUE, plain

_DIFFERENT = "the two sides are different numbers"
_WORKED_OUT = "the left side can be worked out, and is not the right side"
_POLYNOMIAL = ("symbol", "index", "number", "add", "multiply", "negate", "power")


def reason(trial: Trial, task: Task, link: Link, is_deduced: bool) -> str:
    """Why the trial leaves nothing open, or nothing if it does. `is_deduced`: from the equation before it."""
    comparison = trial.comparison
    if not trial.may_refute:
        return ""
    if is_deduced and _rearranges(trial) and _is_explicit(trial, link):
        return "it does not follow from the equation before it"
    if link.role == "condition" or trial.lone_letters:
        return ""
    if link.role == "claim" and link.sign == "=" and not trial.rules and _has_form_of_bayes(*trial.sides):
        return "it has the form of Bayes' rule, and is not that rule"
    if not _is_explicit(trial, link):
        return ""
    if trial.premise:
        return "the derivative is not 0 there" * _gives_optimum(trial, task)
    if not comparison.setting.letters and _may_be_meant_otherwise(trial, task):
        return ""
    if link.role != "claim" or trial.restates:
        return _DIFFERENT * _works_out_a_value(trial, task)
    if not comparison.setting.letters:
        return _of_numbers(trial)
    is_open = task.cues & {"solves", "supposes", "restricted"} or comparison.sign not in ("=", *ORDERS)
    return "" if is_open else _of_functions(trial, task, link)


def _is_explicit(trial: Trial, link: Link) -> bool:
    comparison, left = trial.comparison, trial.sides[0]
    setting = comparison.setting
    if setting.kinds & UNKNOWN or setting.dependent or trial.has_remainder:
        return False
    is_equation = link.is_opening and not (is_name(left) or is_quantity(left))
    if not trial.is_near or "restricted" in trial.marks or trial.rests_on_values(is_equation):
        return False
    return not _is_endless(comparison) or any(each.world.style.is_literal for each in comparison.screens)


def _is_endless(comparison: Comparison) -> bool:
    setting = comparison.setting
    return setting.has("infinity") or any(
        each.kind == "integral" or len(each.parts) < 4 for each in setting.binders
    )


def _rearranges(trial: Trial) -> bool:
    """Whether it has just the letters of the equation before it, so that no other equation had a part in it."""
    premise, setting = trial.premise, trial.comparison.setting
    if not premise or trial.rules != [premise] or premise.fact.kind != "equation" or setting.has_matrices:
        return False
    before, own = (left.letters | right.letters for left, right in (trial.comparison.premise, trial.sides))
    is_bare = all(each.name for each in trial.sides)
    return "previous" in premise.fact.marks and before == own and not is_bare and setting.kinds <= ALGEBRA


def _gives_optimum(trial: Trial, task: Task) -> bool:
    comparison, premise = trial.comparison, trial.rules[-1]
    left, right, letters = comparison.left, comparison.right, comparison.premise[0].letters
    is_stationary = "optimum" in task.cues and premise.right is ZERO and "previous" in premise.fact.marks
    is_estimate = left.kind == "symbol" and left.text not in right.letters
    is_whole = right.letters <= letters and bool(right.letters or len(letters) == 1)
    return is_stationary and is_estimate and is_whole and not comparison.setting.has_matrices


def _works_out_a_value(trial: Trial, task: Task) -> bool:
    """As in "with u = 1 and v = 4, we get s = 6", where s has a formula."""
    has_formula = any(each.fact.kind == "definition" for each in trial.rules)
    is_concluded = "concludes" in task.cues and not task.cues & {"defines", "supposes"}
    return has_formula and is_concluded and is_numeric(trial.comparison.left) and is_numeric(trial.sides[1])


def _may_be_meant_otherwise(trial: Trial, task: Task) -> bool:
    """In other units, as a running total, or with a value that the sentence does not take up."""
    comparison = trial.comparison
    try:
        point, opening = comparison.screens[0], comparison.right
        first, second = point.number(comparison.left), point.number(comparison.right)
        while opening.kind in ("add", "multiply", "divide"):
            opening = opening.parts[0]
        is_running = opening is not comparison.right and abs(point.number(opening) - first) < abs(first) / 200
    except NO_VALUE:
        return False
    has_unit = "has unit" in task.cues or any(
        each.text in ("100", "percent") for each in comparison.setting.terms
    )
    is_added_rate = (
        comparison.left.kind == "add" and comparison.left.parts[-1].items("negate")[0].text == "percent"
    )  # 200 + 20 %
    has_letters = any(
        each.fact.kind == "value" and each.left.name and not each.fact.marks & {"given", "sentence"}
        for each in trial.rules
    )
    is_stale = has_letters and not task.cues & {"concludes", "display"}
    is_scaled = (has_unit or comparison.left.kind != "add") and may_be_in_other_units(first, second, has_unit)
    return is_running or is_added_rate or is_stale or is_scaled


def _of_numbers(trial: Trial) -> str:
    may_be_in_degrees = trial.comparison.setting.has("sin", "cos", "tan")
    if may_be_in_degrees or all(each.kind == "number" for each in trial.sides):  # 1 = 0 ends a refutation
        return ""
    left, right = trial.sides
    if {left.kind, right.kind} == {"constant", "number"} and trial.comparison.sign != "approx":
        return ""  # in π < 1 and e = 2, they are letters like any other
    return "the numbers are in the other order" if trial.comparison.sign in ORDERS else _DIFFERENT


def _of_functions(trial: Trial, task: Task, link: Link) -> str:
    comparison = trial.comparison
    left, right, setting = comparison.left, comparison.right, comparison.setting
    is_equality, is_alike = comparison.sign == "=", _members(left) == _members(right)
    if is_equality and _is_derivative_of_variables(trial):
        return _WORKED_OUT
    if setting.has("floor", "ceiling"):
        return ""  # its letters may be whole numbers
    if setting.has_matrices or any(each.kind == "index" and len(each.letters) > 1 for each in setting.terms):
        return ""
    if (
        "always" in task.cues
        and "defines" not in task.cues
        and (is_alike or (not is_equality and right.letters <= left.letters))
    ):
        return "it is stated for all values"
    if not (is_equality and is_alike):
        return ""
    if left.kind in ("integral", "sum") and _is_endless(comparison):
        return _WORKED_OUT
    is_loose = any(each.text == "0" for each in task.sides) or all(
        map(constants.ends_in_letter, (left, right))
    )
    is_rearranged = not (link.is_opening or trial.rules or is_loose) and min(left.size, right.size) > 6
    is_algebra = setting.kinds <= ALGEBRA and (
        is_rearranged or _is_expansion(left, right) or _is_spread(left, right)
    )
    return "the two sides are different functions of the same letters" * (
        is_algebra and not _has_unsaid_sum(comparison) and not _holds_for_labels(comparison)
    )


def _members(side: Term) -> set[object]:
    """Its letters. The prose may relate μ₂ to μ₃ as it may a to b."""
    return {
        *side.letters,
        *(each for each in side.walk() if each.kind == "index" and each.letters <= side.letters),
    }


def _is_derivative_of_variables(trial: Trial) -> bool:
    """Whether it is a derivative in which no letter could depend on another."""
    left, right = trial.comparison.left, trial.comparison.right
    if left.kind != "derivative" or "derivative" in right.kinds or left.kinds & {"transpose", "sum"}:
        return False
    arguments = (part for each in trial.rules if each.left.kind == "call" for part in each.left.parts[1:])
    variables = {plain(each.name) for each in (left.parts[0], *arguments)}
    is_abstract = any(each.kind == "symbol" and "bold " in each.text for each in left.parts[1].walk())
    return (
        bool(right.letters) and not is_abstract and {*map(plain, left.letters | right.letters)} <= variables
    )


def _is_expansion(left: Term, right: Term) -> bool:
    """Of a product in several letters. In one letter, it may be an equation."""
    is_polynomial = all(
        each.kind in _POLYNOMIAL or not each.letters for each in (*left.walk(), *right.walk())
    )
    is_factored = left.kind != "add" and "add" in left.kinds
    is_expanded = right.kind == "add" and all("add" not in each.kinds for each in right.parts)
    return is_polynomial and is_factored and is_expanded and sum(bool(each.name) for each in left.walk()) > 1


def _is_spread(left: Term, right: Term) -> bool:
    """As in log(a + b) = log a + log b."""
    operands = enumerate(left.parts) if left.kind in ("apply", "power", "divide") else ()
    sums = ((place, each) for place, each in operands if each.kind == "add")
    return any(add([left.with_part(place, part) for part in each.parts]) is right for place, each in sums)


def _has_unsaid_sum(comparison: Comparison) -> bool:
    """Whether it holds if p + q = 1, or if r + s = n, which authors leave to the prose."""
    letters = unknowns((comparison.left, comparison.right))[:6]
    values = [
        {whole: add([each for each in letters if each is not whole])} for whole in letters if len(letters) > 3
    ]
    for first, second in permutations(letters, 2):
        wholes = (ONE, *(each for each in letters if each not in (first, second)))
        values += [{first: add([whole, negate(second)])} for whole in wholes]
    related = (
        comparison.of(substituted(comparison.left, each), substituted(comparison.right, each))
        for each in values
    )
    return any(each.result.state in ("holds", "unsure") for each in related)


def _holds_for_labels(comparison: Comparison) -> bool:
    """Whether it holds if a letter is 0 or 1, or is a sign, in a section that speaks of such letters."""

    def holds(letter: Term, value: Term) -> bool:
        sides = (substituted(each, {letter: value}) for each in (comparison.left, comparison.right))
        return comparison.of(*sides).result.state != "fails"

    letters = unknowns((comparison.left, comparison.right))[:6] if "binary" in comparison.said else []
    return any(holds(each, ONE) and (holds(each, ZERO) or holds(each, negate(ONE))) for each in letters)


def _has_form_of_bayes(left: Term, right: Term) -> bool:
    """Between two variables, which leaves no independence to lean on."""
    if left.kind != "probability" or [each.kind for each in left.parts] != ["takes"] * 2:
        return False
    factors = _factors(right)
    is_turned = left.with_parts(left.parts[::-1]) in factors
    is_own = all(each.kind == "probability" and each.text == left.text for each in factors)
    items = {each for each in right.walk() if each.kind == "takes"}
    return "divide" in right.kinds and len(factors) == 3 and is_turned and is_own and items == {*left.parts}


def _factors(term: Term) -> list[Term]:
    is_product = term.kind in ("multiply", "divide")
    return [each for part in term.parts for each in _factors(part)] if is_product else [term]
