"""Subscripts, superscripts and primes: an index, a label, a power or a transpose."""

from __future__ import annotations

from collections.abc import Sequence

from derive.proofreading.terms import chances
from derive.proofreading.terms.reading import Reading, Unknown, is_letter, name_of, opaque
from derive.proofreading.terms.term import (
    IDENTITY,
    INFINITY,
    ONE,
    ZERO,
    Term,
    add,
    apply,
    indexed,
    negate,
    power,
    substituted,
    symbol,
)
from derive.reading.syntax import Node, Parts

CONSTANTS = {
    "e": Term("constant", "e"),
    "pi": Term("constant", "pi"),
    r"\infty": INFINITY,
    "bold 0": ZERO,
    "bold 1": Term("constant", "ones"),
    **dict.fromkeys(("I", "bold I", "bb I", "Id"), IDENTITY),
}
_NORMS = {"2": "norm", "F": "norm", "1": "sum of sizes"}


def piece(reading: Reading, node: Node) -> Term:
    base, below = node.base, node.script("_")
    others = [each for each in node.scripts if each.text != "_"]
    if base.text == "exp" and (above := node.script("^")):
        return apply("exp", reading.term(above))
    if below is None:
        return raised(reading, reading.term(base), others, node)
    if name_of(base):
        may_be_identity = CONSTANTS.get(base.text) is IDENTITY and _is_size(below)
        is_identity = may_be_identity and reading.chooses("constant", "I", first=_has_capitals(reading))
        term = IDENTITY if is_identity else named(reading, node)
    elif base.text == "||||" and below.text in _NORMS:
        term = apply(_NORMS[below.text], reading.term(base.parts[0]))
    elif base.text == "angleangle" and base.parts[0].kind != "list":
        term = chances.mean(reading, base.parts[0], below)
    elif base.kind == "brackets" and (node.script("^") or below.kind == "relation") and base.text != "||||":
        return evaluated(reading, reading.term(base), node)
    elif base.kind == "brackets" and base.text in ("((", "[[", "{"):
        term = indexed(reading.term(base), subscripts(reading, below))
    else:
        term = opaque(Node("piece", "", (base, below)))
    return raised(reading, term, others, node)


def _is_size(node: Node) -> bool:
    return node.kind in ("name", "number", "sum") or any(each.text == "*" for each in node.parts)


def _has_capitals(reading: Reading) -> bool:
    return reading.habits.has_matrices or any(each[:1].isupper() for each in reading.habits.bare - {"I"})


def named(reading: Reading, node: Node) -> Term:
    """A name with its subscripts. A word among them is part of the name."""
    below = [
        each for script in node.scripts if script.text == "_" for each in subscripts(reading, script.parts[0])
    ]
    words = [each.text for each in below if each.kind == "symbol" and not is_letter(each.text.split()[-1])]
    name = symbol("_".join([name_of(node), *words]))
    term = indexed(reading.placed(name, [node.base]), [each for each in below if each.text not in words])
    return reading.placed(term, [node]) if all(each.text == "_" for each in node.scripts) else term


def subscripts(reading: Reading, node: Node) -> list[Term]:
    found = []
    for part in node.bare.operands("list") if ":" not in (each.text for each in node.bare.parts) else [node]:
        run = part.items("term")
        is_run = all(each.kind in ("name", "number") for each in run) and run[0].text not in "23456789"
        for each in run if is_run else [part]:
            found.append(
                reading.placed(symbol(each.text), [each]) if each.kind == "name" else reading.term(each)
            )
    return found


def raised(reading: Reading, term: Term, marks: Parts, whole: Node) -> Term:
    for mark in marks:
        term = (
            _with_script(reading, term, mark.parts[0])
            if mark.text == "^"
            else _with_mark(reading, term, mark)
        )
        reading.spans[term].append((whole.start, mark.end))
    return term


def _with_mark(reading: Reading, term: Term, mark: Node) -> Term:
    if mark.text == "!":
        if term.text == "factorial":
            raise Unknown
        return apply("factorial", term)
    if mark.text == "%":
        return apply("percent", term)
    if mark.text != "'":
        raise Unknown
    habits = reading.habits
    may_transpose = (
        habits.has_matrices or "primes" in habits.said or any(map(str.isupper, habits.bare)) or not term.name
    )
    if may_transpose and reading.chooses("primes transpose", first="primes" in habits.said):
        return Term("transpose", "", (term,))
    if term.kind in ("symbol", "index"):
        return labelled(term, "'")
    if len(term.letters) != 1:
        raise Unknown
    variable = symbol(min(term.letters))
    return Term("derivative", "", (variable, term, variable))


def labelled(term: Term, label: str) -> Term:
    if term.kind == "index":
        return term.with_part(0, labelled(term.parts[0], label))
    return symbol(term.text + label) if term.kind == "symbol" else Term("call", "", (symbol(label), term))


def _with_script(reading: Reading, term: Term, above: Node) -> Term:
    run, is_name = above.items("term"), term.kind in ("symbol", "index")
    if _is_transpose(reading, run[-1], term) and len(run) <= 2:
        inner = _with_script(reading, term, run[0]) if len(run) == 2 else term
        return Term("transpose", "", (inner,))
    if above.kind == "sum" and len(above.parts) == 2 and _is_transpose(reading, above.parts[1], term):
        return Term("transpose", "", (power(term, negate(ONE)),))
    if above.kind == "name" and not is_letter(above.text) and above.text != r"\infty":
        return labelled(term, "^" + above.text.removeprefix("mark ").replace(r"\star", "*"))
    if is_name and above.kind == "brackets" and above.text in ("((", "[["):
        is_index = above.parts[0].kind != "fraction" and reading.chooses("index above", above, first=True)
        if is_index:
            return _with_upper_index(term, subscripts(reading, above))
    if is_name and above.kind == "name" and reading.chooses("index above", above, first=" " in term.name):
        return _with_upper_index(term, subscripts(reading, above))
    exponent = reading.term(above)
    return apply("exp", exponent) if term is CONSTANTS["e"] else power(term, exponent)


def _with_upper_index(term: Term, above: Sequence[Term]) -> Term:
    base, *below = term.items("index")
    return Term("index", "above", (base, *above, *below))


def _is_transpose(reading: Reading, node: Node, base: Term) -> bool:
    if (
        node.kind != "name"
        or node.text not in (r"\top", "T", "t")
        or base.kind == "number"
        or base is CONSTANTS["e"]
    ):
        return False
    may_be_matrix = any("bold " in each or each[:1].isupper() for each in base.letters)
    if node.text == r"\top" or (node.text == "T" and may_be_matrix):
        return True
    is_sum_of_one = ONE in base.items("add")  # (1 + r)^T
    first = not is_sum_of_one and (node.text == "T" or reading.habits.has_matrices)
    return reading.chooses("transpose", node.text, first)


def evaluated(reading: Reading, term: Term, limits: Node) -> Term:
    """[F(x)] from a to b, or F(x) at x = a."""
    below, above = limits.script("_"), limits.script("^")
    variables = [reading.term(each) for each in reading.habits.variables]
    if below and below.kind == "relation" and len(below.parts) == 3 and below.parts[1].text == "=":
        variables, below = [reading.term(below.parts[0])], below.parts[2]
    variable = next((each for each in variables if each in term.walk()), None)
    if variable is None and len(term.letters) == 1 and above:
        variable = symbol(min(term.letters))
    if variable is None or below is None:
        raise Unknown
    low = substituted(term, {variable: reading.term(below)})
    if above is None:
        return low
    return add([substituted(term, {variable: reading.term(above.items("relation")[-1])}), negate(low)])
