"""What the mere form of a side or a relation says of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile

from derive.notation.names import GREEK
from derive.proofreading import cues
from derive.reading.claims import Step
from derive.reading.errors import Unreadable
from derive.reading.expressions.chance.chances import atoms, is_event
from derive.reading.symbols import facts
from derive.reading.symbols.facts import EXPECTATIONS, PROBABILITIES, arguments, call_parts, calls, pieces
from derive.reading.symbols.names import letters, stem, superscript_index, superscript_label
from derive.reading.symbols.operators import SEARCHES, as_derivative
from derive.reading.symbols.survey import bound_by, is_series
from derive.reading.syntax import Node, joined, vocabulary

_DENSITIES = (*PROBABILITIES, "p")
_NOT_NAMES = {
    *vocabulary.PREFIXES,
    *vocabulary.EXTREMES,
    *(each for each in EXPECTATIONS if len(each) > 1),
    "Gamma",
    "continued",
}


_NOISE = ("epsilon", "varepsilon", "noise", "error", "bruit", "erreur")


def key(side: Node) -> object | None:
    """What a side would define: a name or a function, whatever letters it has for indices and arguments."""
    parts = call_parts(side)
    if parts is None or (parts[0].word in _NOT_NAMES and parts[0].word != "bold E") or is_chance(side):
        return None
    head, bracket = parts
    power = head.script("^")
    if power and not (
        superscript_label(power)
        or superscript_index(power)
        or (power.text == "2" and head.word in ("sigma", "s", "tau", "") and not bracket)
    ):
        return None
    if any(script.text == "!" for script in head.scripts) or (bracket and is_derivative(side)):
        return None
    scripts = tuple((script.text, _pattern(script)) for script in head.scripts if script.spelling != "^2")
    if bracket is None:
        return stem(head), scripts
    inside = [(mark, each.items("relation")) for mark, each in arguments(bracket)]
    if not all(
        stem(each[0]) or each[0].is_dots or each[0].kind == "brackets" for _, each in inside
    ) or bracket.script("^"):
        return None
    if head.word in EXPECTATIONS and any(is_event(each[0]) and len(each[0].word) == 1 for _, each in inside):
        return None
    if head.word in _DENSITIES:
        return "p", tuple(
            (mark, stem(each[0]), each[-1].text if each[-1].kind == "number" else "") for mark, each in inside
        )
    if any(name.marks for _, each in inside if (name := stem(each[0]))):  # ℓ(θ̂) is a value of ℓ
        return None
    return (stem(head), scripts) + (("entry",) if bracket.scripts else ())


def _pattern(script: Node) -> str:
    return "".join(
        "*" if node.word in tuple("ijklcr") and node.kind == "name" else node.text for node in script.walk()
    )


@lru_cache(maxsize=10_000)
def spelt(node: Node) -> frozenset[str]:
    """What a formula mentions: letters, labelled names and densities. A matrix such as X goes with its rows."""
    found = {letter for letter in letters(node) if letter[0] != "\\"} | set(map(_subject, pieces(node)))
    found |= {letter.swapcase() for letter in found & set("xXwW")} | (
        {"Phi", "phi"} if found & {"Phi", "phi"} else set()
    )
    for bracket in (bracket for head, bracket in calls(node) if head.word in _DENSITIES):
        asked, bar, given = (pattern := _density(bracket)).partition("|")
        found |= (
            {pattern, f"p{given}|{asked[1:]}", asked} if bar else {pattern}
        )  # a posterior calls for its two factors
    return frozenset(found) | uncertain(node)


def uncertain(node: Node) -> frozenset[str]:
    """The events and variables whose probability or moments a formula mentions."""
    heads = [(head, bracket) for head, bracket in calls(node) if head.word in (*_DENSITIES, *EXPECTATIONS)]
    return frozenset(f"chance {letter}" for head, bracket in heads for letter in letters(bracket.base))


def subjects(side: Node) -> frozenset[str]:
    """What must be mentioned for a definition of this side to matter."""
    head, *rest = side.items("term")
    if head.word in _DENSITIES and len(rest) == 1 and rest[0].base.kind == "brackets":
        return frozenset(
            [_density(rest[0]), *["p "] * (len(arguments(rest[0])) == 1)]
        )  # p(2) names no variable
    return frozenset([_subject(head)]) if stem(head) else spelt(side)


def _subject(piece: Node) -> str:
    name, below = stem(piece), piece.script("_")
    is_label = (
        below is not None
        and below.spelling.isalpha()
        and len(below.spelling) > 1
        and (below.spelling.isupper() or below.kind == "name")
        and below.spelling not in GREEK
    )
    return (name.letter if name else "") + (f" {below.spelling}" if below and is_label else "")


def _density(bracket: Node) -> str:
    subjects = [(mark, stem(each.items("relation")[0])) for mark, each in arguments(bracket)]
    return "p" + "".join(f"{mark} {name.letter.lower() if name else ''}" for mark, name in subjects)


def is_chance(side: Node) -> bool:
    """The probability of some events or of variables taking numbers, or a moment of a random variable."""
    parts = call_parts(side)
    if parts and parts[1] and parts[0].word in EXPECTATIONS and not parts[1].scripts:
        return any(len(each) == 1 and each.isupper() for each in letters(parts[1]))
    if parts is None or parts[1] is None or parts[0].word not in _DENSITIES:
        return False
    found = list(atoms(parts[1].base.parts[0]))
    return all(
        is_event(each)
        or each.word.startswith("mark")
        or (each.kind == "relation" and not letters(each.parts[-1]))
        for each in found
    )


def has_chance(side: Node) -> bool:
    return any(
        head.word in _DENSITIES or is_chance(joined("term", [head, bracket])) for head, bracket in calls(side)
    )


def has_densities(side: Node) -> bool:
    return any(
        head.word in _DENSITIES and not is_chance(joined("term", [head, bracket]))
        for head, bracket in calls(side)
    )


def is_marked(side: Node) -> bool:
    """θ̂ or θ*, as opposed to the variable θ."""
    name = stem(side)
    return name is not None and (
        bool(name.marks) or side.script("^") is not None or _subject(side) != name.letter
    )


def is_density_identity(left: Node, right: Node) -> bool:
    """Bayes' rule, rather than a model: nothing but densities of single variables stand on the right."""
    inside = [bracket for head, bracket in calls(right) if head.word in _DENSITIES]
    is_factorised = any(
        piece.script("_") for bracket in inside for piece in pieces(bracket.base) if not is_event(piece)
    ) and r"\prod" in letters(right) | {r"\prod" for each in letters(right) if each == "Pi"}
    return left.kind == "term" and left.parts[0].word in _DENSITIES and bool(inside) and not is_factorised


def is_derivative(side: Node) -> bool:
    first = side.items("sum")[-1].items("term")[0]
    try:
        is_primed = (
            side.kind == "term"
            and len(side.parts) == 2
            and any(each.text == "'" for each in first.scripts)
            and side.parts[1].base.kind == "brackets"
        )
        return len(side.operands("sum")) == 1 and (is_primed or as_derivative(first) is not None)
    except Unreadable:
        return False


def is_primed(side: Node) -> bool:
    return any(script.text == "'" for script in side.scripts)


def is_update(left: Node, right: Node) -> bool:
    """The name stands on the right too, perhaps at an earlier time."""
    if stem(left) is None:
        return False
    timed = left.script("^") or left.script("_")
    is_later = timed is not None and (
        timed.bare.spelling.endswith(("+1", "new")) or timed.bare.spelling == "t"
    )
    first = right.items("sum")[0].items("term")
    return any(
        stem(each) == stem(left) and (is_later or each == left)
        for each in (pieces(right) if is_later else first[-1:])
    )


def is_alias(left: Node, right: Node) -> bool:
    """A = H or W = θ only says which letter plays which part."""
    first, second = stem(left), stem(right)
    return bool(
        first
        and second
        and (first.bold != second.bold or first.is_capital or second.is_capital)
        and not right.scripts
    )


def general_key(side: Node) -> object | None:
    """That of pₖ, for p₁."""
    below = side.script("_")
    is_entry = side.kind == "piece" and below is not None and below.kind == "number"
    return key(side.with_part(below, Node("name", "k"))) if below and is_entry else None


def is_number(side: Node) -> bool:
    """Such as 0.3, ln 10 or σ(−2): nothing in it varies."""
    called = {id(head) for head, _ in calls(side) if head.word not in (*_DENSITIES, *EXPECTATIONS)}
    constant = (*vocabulary.PREFIXES, "pi", "Gamma")
    return all(
        id(each) in called or each.word in constant or (each.word == "e" and each.script("^"))
        for each in pieces(side)
    )


def is_computation(step: Step) -> bool:
    """Whether a relation between numbers reports a result. An equation to be solved has a round number instead."""
    digits = step.right.items("sum")[-1].items("term")[0]
    is_result = (
        digits.kind == "number" and "." in digits.text and len(digits.text.replace(".", "").strip("0")) > 1
    )
    if (
        len(step.left.items("term")) > 1
        and step.left.items("term")[0].kind == "number"
        and not is_number(step.left)
    ):
        return False  # 0.4x ≈ 5.2 is on its way to a value of x
    return is_result or step.sign.text == "approx" or has_chance(step.left) or is_number(step.left)


def is_noisy(side: Node) -> bool:
    """y = βx + ε is a model of the data, which stay what they are when β moves."""
    last = side.items("sum")[-1].word.split(" ")[-1].lower()
    return len(side.operands("sum")) > 1 and last in _NOISE


def slope_variable(side: Node) -> str | None:
    """The letter that a first derivative is taken in."""
    first, *rest = side.items("term")
    if not is_derivative(side):
        return None
    written = as_derivative(first)
    if written is None:
        variables = (
            [each for _, each in arguments(rest[0])]
            if [each.text for each in first.scripts].count("'") == 1
            else []
        )
    else:
        variables = list(written.variables) if written.order == 1 else []
    name = stem(variables[0]) if len(variables) == 1 else None
    return name.letter if name and not name.marks else None


def is_general(name: Node) -> bool:
    """yᵢ = 1 is a case, and not the value of every entry."""
    return any(
        node.kind == "name" and node.text in ("i", "j", "k")
        for script in name.scripts
        for node in script.walk()
    )


def is_explicit(side: Node) -> bool:
    return not has_chance(side) and not any(each.startswith("arg") for each in letters(side))


def is_supposed(sentence: str, chain: Node) -> bool:
    """Whether it is the condition of its sentence, rather than the conclusion."""
    clause = sentence.rpartition(",")[2]
    found = list(cues.SUPPOSES.finditer(clause))
    return (
        bool(found)
        and not cues.CONCLUDES.search(clause, found[-1].end())
        and len(chain.parts) <= 5
        and (is_condition_like(chain))
    )


def is_condition_like(chain: Node) -> bool:
    return len(chain.parts) == 3 or facts.is_condition(chain) or all(map(stem, chain.parts[:-1:2]))


def without_minimum(side: Node) -> Node:
    """In "min J(β) = …", the right side is J."""
    first, *rest = side.items("term")
    return (
        joined("term", rest)
        if first.word in ("min", "max") and len(rest) == 2 and key(joined("term", rest))
        else side
    )


def solves_for(left: Node, other: Node) -> bool:
    """Whether the next equation isolates another name, as when a function is inverted."""
    subject = other.items("relation")[0]
    return (
        left.kind != "term"
        and stem(subject) is not None
        and stem(subject) != stem(left)
        and left in pieces(other)
    )


def leading(marks: Sequence[Node], signs: Sequence[str]) -> list[Node]:
    return list(takewhile(lambda mark: mark.text in signs, marks))


def leads_back(left: Node, right: Node, definitions: Sequence[Node]) -> bool:
    own, seen, waiting = key(left), set(), [right]
    for body in waiting:
        for piece in pieces(body):
            if (found := key(piece)) == own and left.kind != "term":
                return True
            if found not in seen:
                seen.add(found)
                waiting += [
                    each.parts[2]
                    for each in definitions
                    if each.kind == "relation"
                    and each.parts[0].kind != "term"
                    and key(each.parts[0]) == found
                ]
    return False


def stray_index(left: Node, right: Node) -> tuple[str, str] | None:
    """In pₖ = exp(zⱼ)/…, the index that the right side lacks, and the one that it has instead."""

    def indices(side: Node) -> set[str]:
        below = (piece.script("_") for piece in pieces(side) if not is_series(piece))
        return {letter for each in below if each for letter in letters(each) if letter in tuple("ijkl")}

    own, other = indices(left), indices(right) & _unbound(right)
    is_stray = left.kind == "piece" and len(own) == len(other) == 1 and not own & letters(right)
    return (min(own), min(other)) if is_stray and not is_update(left, right) else None


def _unbound(side: Node) -> set[str]:
    """A sum may reach over any later term, and one without a subscript over any index."""
    operators = [node for node in side.walk() if is_series(node) or node.word in SEARCHES]
    bound = {letter for each in operators for name in bound_by(each) for letter in letters(name)}
    is_open = any(
        part.word == r"\sum" and not part.scripts
        for node in side.walk()
        if node.kind == "term"
        for part in node.parts
    )
    return set() if is_open else letters(side) - bound


def conditions(node: Node, subject: Node) -> Iterator[tuple[Node, frozenset[str], object]]:
    """Each condition, the letters that it is about, and a key under which a later one takes its place."""
    signs = [mark.text for mark in node.parts[1::2]]
    if signs == ["in"]:
        for target, within in facts.memberships(subject, node.parts[2]):
            is_shape = (
                within.script("^") is not None
                and bool(
                    letters(within.script("^") or within) or (within.script("^") or within).kind == "number"
                )
                and not (within.script("^") or within).word.startswith("mark")
            )
            if stem(target) and not any(each.startswith("arg") for each in letters(within)):
                yield (
                    facts.relation(target, "in", within),
                    subjects(target),
                    ("shape" if is_shape else "range", key(target)),
                )
    elif stem(subject):
        yield (
            node,
            subjects(subject) | (spelt(node) if "perp" in signs else frozenset()),
            ("law" if "sim" in signs else "range", key(subject)),
        )
