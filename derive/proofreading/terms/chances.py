"""Probabilities, densities and moments."""

from __future__ import annotations

from derive.proofreading.terms.reading import Reading, content, is_bracketed, is_letter, name_of, opaque
from derive.proofreading.terms.term import (
    ZERO,
    Term,
    apply,
    multiply,
    substituted,
    symbol,
)
from derive.reading.syntax import Node, joined

PROBABILITIES = frozenset(("p", "P", "Pr", "bb P", "bold P", "Prob", "pr"))
MEANS = frozenset(("E", "bb E", "bold E", "Esp", "cal E"))
VARIANCES = frozenset(("Var", "var", "bb V", "Cov", "cov", "V", "bb C"))
DEVIATIONS = frozenset(("SD", "sd", "std", "Std"))
_OPPOSITES = {">": "<=", ">=": "<", "!=": "=", "notin": "in"}
_DENSITIES = "f and π are densities of one law, and a mean is a sum over it"


def call(reading: Reading, head: Node, inside: Node) -> Term | None:
    """What a name and its brackets mean, if it is a matter of chance."""
    name, below = name_of(head), head.script("_")
    if any(each.text != "_" for each in head.scripts):
        return None
    main, condition = _halves(inside)
    operands = main.operands("list")
    is_one = len(operands) == 1
    if name == "E" and "E" in reading.habits.said and reading.chooses("energy", first=True):
        return None
    if name in MEANS and is_one:
        return mean(reading, inside, below)
    if name == "V" and not (
        is_one and reading.chooses("variance", first=main.word.isupper() or main.kind != "name")
    ):
        return None
    if name in VARIANCES | DEVIATIONS and len(operands) <= 2:
        pair = [reading.term(each) for each in (operands[0], operands[-1])]
        term = Term("moment", "covariance", (_event(reading, condition), _measure(reading, below), *pair))
        return apply("sqrt", term) if name in DEVIATIONS else term
    names = _variables(below)
    is_density = name in ("f", "pi") and (names or reading.chooses("densities", guess=_DENSITIES))
    if name in PROBABILITIES or is_density:
        return _probability(reading, "p", below, main, condition)
    if name in ("q", "Q") or (name in ("f", "pi", "g") and any(each.text == "|" for each in inside.parts)):
        return _probability(reading, name, below, main, condition)
    return None


def _halves(inside: Node) -> tuple[Node, list[Node]]:
    """What stands before the bar or the semicolon, and what stands after."""
    main, *rest = inside.operands("condition")
    parts = main.items("list")
    cut = next((place for place, each in enumerate(parts) if each.text == ";" and place), len(parts))
    after = [*parts[cut + 1 :], *(each for node in rest for each in node.items("list"))]
    return joined("list", parts[:cut]), after


def _variables(below: Node | None) -> list[Node]:
    """The X and Y of f with the subscript X|Y."""
    halves = below.operands("condition") if below else []
    names = [each for half in halves for item in half.bare.operands("list") for each in item.items("term")]
    return (
        names if all(each.items("relation")[0].word.removeprefix("bold ").isupper() for each in names) else []
    )


def _probability(reading: Reading, law: str, below: Node | None, main: Node, condition: list[Node]) -> Term:
    names = _variables(below)
    values = [each for each in (*main.operands("list"), *condition) if each.kind != "mark"]
    if (
        names
        and len(values) == sum(each.kind != "relation" for each in names)
        and values[0].kind != "relation"
    ):
        assert below is not None
        count = len(_variables(below.operands("condition")[0]))
        stated = iter(values)
        pairs = [
            name if name.kind == "relation" else joined("relation", [name, Node("mark", "="), next(stated)])
            for name in names
        ]
        return Term("probability", law, (_event(reading, pairs[:count]), _event(reading, pairs[count:])))
    given = _event(reading, condition)
    if below and not reading.chooses("subscripts of laws are idle"):
        given = _all([*given.items("all"), Term("takes", "subscript", (reading.term(below),))])
    return Term("probability", law, (_event(reading, list(main.items("list"))), given))


def _all(events: list[Term]) -> Term:
    flat = [each for event in events for each in event.items("all")]
    return flat[0] if len(flat) == 1 else Term("all", "", sorted(flat, key=lambda each: each.spelling))


def _event(reading: Reading, nodes: list[Node]) -> Term:
    if len(nodes) == 2 and nodes[0].text in ("text not", "text non"):
        return Term("not", "", (_item(reading, nodes[1]),))
    if any(each.kind == "mark" and each.text not in (",", ";", "and") for each in nodes):
        return Term("takes", "event", (opaque(joined("list", nodes)),))
    return _all([reading.placed(_item(reading, each), [each]) for each in nodes if each.kind != "mark"])


def _item(reading: Reading, node: Node) -> Term:
    while node.kind == "brackets" and node.text in ("((", "[[", "{", "setset"):
        node = node.parts[0]
    marks = {each.text for each in node.parts if each.kind == "mark"}
    if node.kind == "list" or (node.kind == "join" and marks == {"and"}):
        return _event(reading, list(node.parts))
    if node.kind == "join" and marks == {"or"}:
        return Term("any", "", (_item(reading, each) for each in node.operands("join")))
    if (inner := _negated(node)) is not None:
        return Term("not", "", (_item(reading, inner),))
    if node.kind == "relation" and len(node.parts) == 3:
        return _comparison(reading, *node.parts)
    value = reading.term(node)
    return Term("takes", _variable(value), (value,))


def _negated(node: Node) -> Node | None:
    above = node.script("^")
    if above and above.text in ("c", "C", r"mark \complement"):
        return joined("piece", [node.base, *(each for each in node.scripts if each.text != "^")])
    if node.base.kind == "accent" and node.base.text == "bar" and not node.base.parts[0].word.islower():
        return joined("piece", [node.base.parts[0], *node.scripts])
    return joined("term", node.parts[1:]) if node.kind == "term" and node.parts[0].word == r"\neg" else None


def _comparison(reading: Reading, left: Node, sign: Node, right: Node) -> Term:
    if sign.text in _OPPOSITES:
        return Term("not", "", (_comparison(reading, left, Node("mark", _OPPOSITES[sign.text]), right),))
    variable, value = reading.term(left), reading.term(right)
    if sign.text != "=" or variable.kind not in ("symbol", "index"):
        return Term("takes", sign.text, (value, variable))
    below = variable.items("index")[1:]
    return Term("takes", _variable(variable), (value, *(below if below != value.items("index")[1:] else ())))


def _variable(value: Term) -> str:
    """X, x, x′ and xᵢ speak of one variable."""
    names = (each.text for each in value.walk() if each.kind == "symbol")
    return next(names, "event").removeprefix("bold ").rstrip("'").lower()


def _measure(reading: Reading, below: Node | None) -> Term:
    return reading.term(below) if below and not reading.chooses("subscripts of laws are idle") else ZERO


def mean(reading: Reading, inside: Node, below: Node | None) -> Term:
    main, condition = _halves(inside)
    body = reading.term(main)
    if below and not condition and (weighted := _against_density(reading, body, below)):
        return weighted
    names = [symbol(each) for each in sorted(body.letters) if each.isupper() and is_letter(each)]
    if reading.habits.has_sums and 0 < len(names) < 3 and reading.chooses("densities", guess=_DENSITIES):
        values = {each: symbol(each.text.lower()) for each in names}
        event = _all([Term("takes", each.text, (each,)) for each in values.values()])
        term = multiply(
            [Term("probability", "p", (event, _event(reading, condition))), substituted(body, values)]
        )
        for each in values.values():
            term = Term("sum", "", (each, term))
        return term
    return Term("moment", "mean", (_event(reading, condition), _measure(reading, below), body))


def _against_density(reading: Reading, body: Term, below: Node) -> Term | None:
    """The mean under q(z), or under z ∼ q, as a sum over z."""
    *drawn, law = below.operands("relation")
    head, *rest = law.items("term")
    is_called = len(rest) == 1 and is_bracketed(rest[0])
    if not (is_called or (drawn and not rest)) or not is_letter(head.word):
        return None
    main, condition = _halves(content(rest[0])) if is_called else (drawn[0], [])
    variable = reading.term(drawn[0] if drawn else main)
    if variable.kind != "symbol" or reading.chooses("subscripts of laws are idle"):
        return None
    value = symbol(variable.text.lower()) if variable.text.lower() in body.letters else variable
    law_name = "p" if head.word in PROBABILITIES else head.word
    weight = _probability(reading, law_name, head.script("_"), drawn[0] if drawn else main, condition)
    return Term("sum", "", (value, substituted(multiply([weight, body]), {variable: value})))
