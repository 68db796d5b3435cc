"""When a link that fails is a slip. It takes a small edit that mends it, or a step that leaves nothing open."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, permutations

from derive.proofreading.context import Task
from derive.proofreading.judge import edits, rounding
from derive.proofreading.judge.comparison import Comparison
from derive.proofreading.judge.edits import Edit, Stock
from derive.proofreading.judge.rewriting import TooLarge
from derive.proofreading.judge.trials import Trial
from derive.proofreading.terms import Term, is_name, is_numeric, is_quantity
from derive.proofreading.terms.term import BINDERS, ONE, ZERO, add, negate, substituted
from derive.proofreading.worlds import is_capital, plain

MOST_TRIALS = 4  # that are searched for an edit
_UNKNOWN = frozenset(("call", "opaque", "probability", "moment", "extreme"))
_GUESSES = ("constant", "known", "Euler's number", "decimal comma")  # readings that no alarm rests on
_WORKED_OUT = "the left side can be worked out, and is not the right side"
_ALGEBRA = frozenset("symbol index number constant add multiply negate divide power apply".split())


@dataclass
class Mend:
    trial: Trial
    side: int
    edit: Edit
    weight: int


def restates(trial: Trial) -> bool:
    """Whether it gives a name a value for the second time, which may be a new definition."""
    left = trial.sides[0]
    own = [each for each in trial.rules if each is not trial.premise and each.place >= 0]
    is_general = left.kind in ("probability", "moment") or (
        is_name(left) and all(part.name for part in left.parts[1:])
    )
    return any(each.left is left or (is_general and each.applied(left, frozenset())) for each in own)


def mends(trials: Sequence[Trial], task: Task, place: int, with_weak: bool) -> Iterator[Mend]:
    """The edits that make the link hold, the likeliest first."""
    sure = (
        each for each in trials if all(choice.about not in _GUESSES for choice in each.readings[0].flipped)
    )
    ranked = sorted(
        sure, key=lambda each: (each.lone_letters, bool(each.readings[0].flipped), not each.is_near)
    )
    chosen = list(
        islice((each for each in ranked if each.lone_letters <= with_weak and each.fails), MOST_TRIALS)
    )
    for maker in (edits.signs, edits.strong, edits.weak, edits.of_matrices):
        for trial in chosen:
            is_matrix = all(each.world.style.shapes for each in trial.comparison.screens)
            if (maker is not edits.weak and trial.lone_letters) or (
                maker is edits.of_matrices and not is_matrix
            ):
                continue
            stock = Stock.of(*trial.sides, trial.comparison.left, trial.comparison.right)
            for side in (1, 0):
                for edit in edits.edits(trial.sides[side], stock, maker):
                    if (
                        maker is edits.weak
                        and not (with_weak or _is_calculus(trial) or _is_proof(trial, task))
                        and not _keeps_letter(edit, trial.sides[1 - side])
                    ):
                        continue
                    if is_mended(trial, side, edit.side):
                        edit = (
                            edit._replace(kind="letter kept elsewhere")
                            if _keeps_letter(edit, trial.sides[1 - side])
                            else edit
                        )
                        yield Mend(trial, side, edit, _weight(trial, task, place, side, edit))


def _keeps_letter(edit: Edit, other: Term) -> bool:
    """Were the two letters equal, the author would have changed every one."""
    is_bound = any(each.kind in BINDERS and each.parts[0] is edit.old for each in edit.side.walk())
    return (
        edit.kind == "letter"
        and not is_bound
        and edit.old in edit.side.walk()
        and {edit.old, edit.new} <= {*other.inner}
    )


def _with(trial: Trial, side: int, term: Term) -> list[Term]:
    sides = [trial.comparison.left, trial.comparison.right]
    sides[side] = trial.expanded(term)
    return sides


def is_mended(trial: Trial, side: int, term: Term) -> bool:
    comparison = trial.comparison
    comparison.budget.spend(6)
    try:
        sides = _with(trial, side, term)
    except TooLarge:
        return False
    is_worked_out = len({sum(each.kind in ("integral", "sum") for each in side.walk()) for side in sides}) > 1
    screens = [each for each in comparison.screens if is_worked_out or not each.world.style.is_literal]
    is_likely = any(comparison.state_at(each, *sides) == "holds" for each in screens[:3])
    if not is_likely:
        return False
    result = comparison.of(*sides).result
    if result.supposing and comparison.setting.dependent:
        return False
    if result.supposing and any(
        each.kind == "probability" and each.parts[1].parts for each in comparison.setting.terms
    ):
        return False  # independence empties a conditional probability
    return result.state == "holds" or (
        bool(result.supposing) and not all(each.world.style.shapes for each in comparison.screens)
    )


def _weight(trial: Trial, task: Task, place: int, side: int, edit: Edit) -> int:
    other, setting = trial.sides[1 - side], trial.comparison.setting
    sides = _with(trial, side, edit.side)
    is_rescaled = edit.old is trial.sides[side] and edit.kind in ("factor", "logarithm", "sign")
    is_loose = (
        "drops constants" in task.cues
        or any(each.sign == "propto" for each in task.links)
        or any(each.text == "0" for each in task.sides[2:])
    )
    if (is_rescaled and is_loose) or (
        (setting.has("argmax", "argmin") or trial.has_remainder) and edit.kind != "sign"
    ):
        return 0
    if edit.kind == "order" and edit.old.kind == "multiply":
        names = edit.old.letters - {*setting.counters}
        return (
            edit.weight
            if all("bold " in each or Term("symbol", each) in setting.declared.shapes for each in names)
            else 1
        )
    if edit.side is other or (other.size < 12 and _skeleton(edit.side) == _skeleton(other)):
        return 0  # it only copies the other side, as it would for P² = P
    if _cancels(edit.side) and not _cancels(trial.sides[side]):
        return 0
    if any(
        each.left.name and each.left.kind != "call" and not each.fact.marks & {"near", "display", "ahead"}
        for each in trial.rules
    ):
        return 1  # a letter that another section defined in passing
    if (rounding.is_figure(trial.sides[side]) and not trial.premise) or trial.sides[side].kind in (
        "symbol",
        "index",
    ):
        return 0
    if (
        rounding.is_figure(other)
        and not trial.premise
        and (edit.kind != "sign" or "derivative" in trial.sides[side].kinds)
    ):
        return 0
    if trial.rules and _count_unknown(sides[side]) < _count_unknown(
        (trial.comparison.left, trial.comparison.right)[side]
    ):
        return 1  # it turns an unknown quantity into one that is known
    if edit.kind == "exponent" and "binary" in task.said and (edit.old.name or edit.new.name):
        return 1
    if edit.kind == "bracket" and not setting.kinds <= _ALGEBRA:
        return 1  # an operator may reach further than we think
    if setting.has_matrices and edit.kind == "exponent" and any(map(is_capital, edit.old.letters)):
        return 1  # it may be a projection
    if _rests_on_values(trial, task, place):
        return 1
    if trial.premise:
        return _of_equation(trial, task, sides, edit)
    if task.links[place].is_opening and restates(trial):
        return _of_restatement(trial, task, sides, edit) if side else 0
    if task.links[place].is_opening and is_name(trial.sides[0]) and not trial.rules:
        return 0
    if sides[0].spelling == sides[1].spelling and not trial.is_near:
        return 1
    if (
        edit.kind == "index"
        and edit.old.kind == "index"
        and not (edit.old.letters ^ edit.new.letters) & setting.counters
    ):
        is_stray = edit.old.letters - sides[0].letters - sides[1].letters and other.size + edit.side.size > 25
        is_counted = any(
            each.letters & setting.counters for each in edit.old.parts[1:] if each not in edit.new.parts
        )
        return (
            edit.weight if is_counted or (is_stray and not setting.moments) else 1
        )  # xₜ may well equal xₜ₋₁
    is_meant = task.links[place].role == "condition" and (
        "solves" in task.cues or other.size + edit.side.size < 14
    )
    return 0 if is_meant else edit.weight + _is_calculus(trial) * (edit.kind != "term")


def _is_proof(trial: Trial, task: Task) -> bool:
    """Whether it ends the proof of what a theorem stated."""
    is_stated = any("theorem" in each.fact.marks and each.left is trial.sides[0] for each in trial.rules)
    return is_stated and "proof" in task.cues and trial.is_near


def _is_calculus(trial: Trial) -> bool:
    """Whether it works out a derivative of something explicit."""
    comparison = trial.comparison
    left, right, setting = comparison.left, comparison.right, comparison.setting
    is_explicit = setting.kinds.isdisjoint(_UNKNOWN) and not setting.dependent and not trial.premise
    return is_explicit and "derivative" in left.kinds - right.kinds and right.letters <= left.letters


def _rests_on_values(trial: Trial, task: Task, place: int) -> bool:
    """A letter that had a value may now be the unknown of an equation."""
    left = trial.sides[0]
    is_equation = task.links[place].is_opening and not (is_name(left) or is_quantity(left))
    settled = [
        each for each in trial.rules if each.left.kind in ("symbol", "index") and each is not trial.premise
    ]
    if any(
        each.fact.kind == "value" and each.fact.marks.isdisjoint(("recent", "previous"))
        for each in trial.rules
    ):
        return True
    return any(
        (each.right.kind == "symbol" and "display" not in each.fact.marks)
        or (is_equation and each.fact.kind == "value")
        for each in settled
        if "given" not in each.fact.marks
    )


def _count_unknown(side: Term) -> int:
    return sum(each.kind in _UNKNOWN for each in side.walk())


def _cancels(side: Term) -> bool:
    sums = (each.parts for each in side.walk() if each.kind == "add")
    return any(negate(part).spelling in {each.spelling for each in parts} for parts in sums for part in parts)


def _skeleton(term: Term) -> str:
    """Its spelling, but for what changes nothing once an edit has made two sides agree."""
    if (
        term.kind in ("negate", "transpose")
        or term.text == "abs"
        or (term.kind == "power" and term.parts[1] is ONE)
    ):
        return _skeleton(term.parts[0])
    inner = list(map(_skeleton, term.parts))
    return f"{term.kind}{term.text}({sorted(inner) if term.kind in ('add', 'multiply') else inner})"


def _of_equation(trial: Trial, task: Task, sides: list[Term], edit: Edit) -> int:
    assert trial.premise is not None
    is_copy = {each.spelling for each in sides} == {each.spelling for each in trial.comparison.premise}
    is_derived = task.cues & {"concludes", "follows", "optimum", "solves"} and not task.cues & {
        "defines",
        "supposes",
        "restricted",
    }
    is_small = sides[0].size + sides[1].size < 5 and "implied" not in task.cues
    if is_copy or not is_derived or is_small or "restricted" in trial.premise.fact.marks:
        return 0
    return edit.weight if "previous" in trial.premise.fact.marks or edit.kind == "sign" else 1


def _of_restatement(trial: Trial, task: Task, sides: list[Term], edit: Edit) -> int:
    marks = frozenset[str]().union(*(each.fact.marks for each in trial.rules))
    if task.cues & {"defines", "supposes", "restricted"} or "restricted" in marks or is_numeric(sides[1]):
        return 0
    if _is_proof(trial, task):
        is_renamed = edit.kind == "letter" and edit.old is trial.sides[1]
        return edit.weight + is_renamed
    is_copy = _skeleton(sides[0]) == _skeleton(sides[1])
    if is_copy:  # two cases of one thing often differ by a sign or a factor
        return 0
    return (
        edit.weight
        if trial.is_near and task.cues & {"concludes", "follows", "chain"} and sides[1].size > 5
        else 0
    )


def leaves_nothing_open(trial: Trial, task: Task, place: int) -> str:
    """Why no fact in the prose could make it true, if none could."""
    comparison, role = trial.comparison, task.links[place].role
    if trial.lone_letters or trial.has_remainder or _rests_on_values(trial, task, place):
        return ""
    left, right, setting = comparison.left, comparison.right, comparison.setting
    if role == "claim" and not trial.rules and comparison.sign == "=" and _is_bayes_rule(left, right):
        return "it has the form of Bayes' rule, and is not that rule"
    if (
        role == "condition"
        or not trial.is_near
        or not setting.kinds.isdisjoint(_UNKNOWN)
        or setting.dependent
    ):
        return ""
    if any(
        "restricted" in each.fact.marks or ("ahead" in each.fact.marks and "near" not in each.fact.marks)
        for each in trial.rules
    ):
        return ""
    if trial.premise:
        return _misses_optimum(trial, task)
    is_endless = any(each.kind == "integral" or each.text == "infinity" for each in setting.terms)
    if is_endless and not any(each.world.style.is_literal for each in comparison.screens):
        return ""
    if role != "claim" or (task.links[place].is_opening and restates(trial)):
        is_worked_out = (
            any(each.fact.kind == "definition" for each in trial.rules) and "concludes" in task.cues
        )
        is_sure = is_worked_out and not task.cues & {"defines", "supposes"}
        return "the two sides are different numbers" * (
            is_sure and is_numeric(left) and is_numeric(trial.sides[1])
        )
    if not setting.letters:
        is_bare = all(each.kind == "number" for each in trial.sides) or setting.has(
            "sin", "cos", "tan"
        )  # perhaps in degrees
        return (
            "the two sides are different numbers" * (not is_bare)
            if comparison.sign in ("=", "approx")
            else "the numbers are in the other order" * (not is_bare)
        )
    if task.cues & {"solves", "supposes", "restricted"} or comparison.sign in ("approx", "propto", "shifted"):
        return ""
    if comparison.sign == "=" and _is_of_variables_alone(trial):
        return _WORKED_OUT
    if setting.has_matrices:
        return ""
    is_plain = (
        not any(each.kind == "index" and len(each.letters) > 1 for each in setting.terms)
        and right.letters <= left.letters
    )
    if (
        "always" in task.cues
        and is_plain
        and (left.letters == right.letters or comparison.sign != "=")
        and "defines" not in task.cues
    ):
        return "it is stated for all values"
    if comparison.sign != "=" or not is_plain:
        return ""
    if left.kind in ("integral", "sum") and is_endless and left.letters == right.letters:
        return _WORKED_OUT
    is_rearranged = not task.links[place].is_opening and not trial.rules and min(left.size, right.size) > 7
    is_algebra = (
        setting.kinds <= _ALGEBRA
        and left.letters == right.letters
        and (is_rearranged or _is_expansion(left, right) or _is_spread(left, right))
    )
    return "the two sides are different functions of the same letters" * (
        is_algebra and not _has_unsaid_sum(comparison)
    )


def _is_of_variables_alone(trial: Trial) -> bool:
    """Whether it is a derivative in which no letter could depend on another."""
    left, right = trial.comparison.left, trial.comparison.right
    if (
        left.kind != "derivative"
        or "derivative" in right.kinds
        or not right.letters
        or left.kinds & {"transpose", "sum"}
    ):
        return False
    arguments = (part for each in trial.rules if each.left.kind == "call" for part in each.left.parts[1:])
    variables = {plain(each.name) for each in (left.parts[0], *arguments)}
    is_abstract = any(each.kind == "symbol" and "bold " in each.text for each in left.parts[1].walk())
    return not is_abstract and {*map(plain, left.letters | right.letters)} <= variables


def _has_unsaid_sum(comparison: Comparison) -> bool:
    """Whether it holds if p + q = 1, or if r + s = n, which authors leave to the prose."""
    letters = [each for each in comparison.setting.terms if each.kind == "symbol"][:6]
    for first, second in permutations(letters, 2):
        for whole in (ONE, *(each for each in letters if each not in (first, second))):
            sides = (
                substituted(each, {first: add([whole, negate(second)])})
                for each in (comparison.left, comparison.right)
            )
            if comparison.of(*sides).result.state in ("holds", "unsure"):
                return True
    return False


def _is_bayes_rule(left: Term, right: Term) -> bool:
    """Between two variables, which leaves no independence to lean on."""
    if (
        left.kind != "probability"
        or [each.kind for each in left.parts] != ["takes"] * 2
        or "divide" not in right.kinds
    ):
        return False
    variables = [each.text for each in left.parts]
    chances = [each for each in right.walk() if each.kind == "probability"]
    is_turned = any([part.text for part in each.parts] == variables[::-1] for each in chances)
    is_pure = (
        right.kinds <= {"probability", "takes", "all", "symbol", "multiply", "divide"} and len(chances) == 3
    )
    is_own = all(each.text == left.text for each in chances) and {
        each for each in right.walk() if each.kind == "takes"
    } == {*left.parts}
    return is_turned and is_pure and is_own and _factors(right) == 3


def _factors(term: Term) -> int:
    return sum(map(_factors, term.parts)) if term.kind in ("multiply", "divide") else 1


def _is_spread(left: Term, right: Term) -> bool:
    """As in log(a + b) = log a + log b."""
    sums = (
        (place, each)
        for place, each in enumerate(left.parts)
        if each.kind == "add" and left.kind in ("apply", "power", "divide")
    )
    return any(add([left.with_part(place, part) for part in each.parts]) is right for place, each in sums)


def _is_expansion(left: Term, right: Term) -> bool:
    is_polynomial = all(
        each.kind in ("symbol", "index", "number", "add", "multiply", "negate", "power") or not each.letters
        for side in (left, right)
        for each in side.walk()
    )
    is_factored = left.kind != "add" and "add" in left.kinds
    is_expanded = right.kind == "add" and all("add" not in each.kinds for each in right.parts)
    return (
        is_polynomial
        and is_factored
        and is_expanded
        and left.letters == right.letters
        and len({each for each in left.walk() if each.name}) > 1
    )


def _misses_optimum(trial: Trial, task: Task) -> str:
    assert trial.premise is not None
    comparison = trial.comparison
    letters = comparison.premise[0].letters
    is_stationary = (
        "optimum" in task.cues and trial.premise.right is ZERO and "previous" in trial.premise.fact.marks
    )
    is_estimate = comparison.left.kind == "symbol" and comparison.left.text not in comparison.right.letters
    is_whole = comparison.right.letters <= letters and (comparison.right.letters or len(letters) == 1)
    return "the derivative is not 0 there" * bool(
        is_stationary and is_estimate and is_whole and not comparison.setting.has_matrices
    )
