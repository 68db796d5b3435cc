"""Vectors and matrices that do not fit, by the shapes that the document declares."""

from __future__ import annotations

from collections.abc import Sequence

from derive.proofreading.judge.meanings import Meanings
from derive.proofreading.judge.outcomes import Outcome
from derive.proofreading.terms import Term
from derive.proofreading.terms.term import ONE
from derive.proofreading.worlds import Declared, Mismatch, Setting, Shapes, is_capital


def fault(meanings: Meanings, place: int) -> Outcome | None:
    task = meanings.task
    sides, declared = task.sides[place : place + 2], meanings.declared
    if (
        task.links[place].sign not in ("=", ":=", "gets")
        or not all(each.node for each in sides)
        or not declared.shapes
    ):
        return None
    terms = [meanings.term(each) for each in sides]
    if (
        not (mismatch := _mismatch(terms, declared))
        or not _is_slip(mismatch, declared)
        or "broadcasts" in task.said
    ):
        return None
    names = {each for term in terms for each in term.walk() if each.name}
    facts = [
        at for at, each in enumerate(task.facts) if each.kind == "shape" and meanings.term(each.left) in names
    ]
    is_guessed = any(
        declared.shape_of(each) and each not in declared.shapes and not (each.text and is_capital(each.name))
        for each in names
    )
    if (
        not facts
        or is_guessed
        or any("near" not in task.facts[at].marks for at in facts)
        or not _mismatch(terms, declared, False)
    ):
        return None
    if place and _mismatch(terms[:1] * 2, declared):
        return None  # it had its alarm in the link before
    if "?" in "".join(mismatch.shapes):
        return Outcome("refuted", "a vector stands where a matrix should", uses=facts, slip="shape")
    return Outcome("refuted", "the shapes {} and {} do not fit", list(mismatch.shapes), facts, slip="shape")


def _is_slip(mismatch: Mismatch, declared: Declared) -> bool:
    """Authors take a vector as a row or a column, add a named one to each row of a matrix, and rename sizes."""
    if "1" not in mismatch.sizes and not mismatch.are_unlike:
        return any(mismatch.sizes == {*each} for each in declared.shapes.values())
    if not mismatch.terms:
        return "1" not in mismatch.sizes and any(
            mismatch.sizes == {*each} for each in declared.shapes.values()
        )
    operands = (each.parts[0] if each.kind in ("negate", "transpose") else each for each in mismatch.terms)
    return mismatch.are_unlike and not any(each.name and not is_capital(each.name) for each in operands)


def _mismatch(sides: Sequence[Term], declared: Declared, is_guessing: bool = True) -> Mismatch | None:
    setting = Setting(sides, declared)
    if "matrix" in setting.kinds or any(
        each.kind == "opaque" and not each.text.startswith("case") for each in setting.terms
    ):
        return None
    if any(each.kind == "multiply" and ONE in each.parts for each in setting.terms):
        return None  # the 1 of yᵀ1 is a vector
    found = None
    for has_row_gradients in (True, False):
        try:
            Shapes(setting, has_row_gradients, is_guessing).unified()
        except Mismatch as mismatch:
            found = mismatch
        else:
            return None
    return found
