"""A run of pieces: which are factors, which are functions, and what each function takes."""

from __future__ import annotations

from derive.proofreading.terms import chances, dots, operators, scripts
from derive.proofreading.terms.operators import Read
from derive.proofreading.terms.reading import (
    BIG,
    Reading,
    Unknown,
    content,
    is_bracketed,
    is_letter,
    name_of,
    opaque,
    without,
)
from derive.proofreading.terms.term import (
    ONE,
    Term,
    apply,
    divide,
    indexed,
    multiply,
    negate,
    number,
    power,
    symbol,
)
from derive.reading.syntax import Node, Parts, joined, vocabulary

_SPELLINGS = {
    "ln": "log",
    "Tr": "tr",
    "trace": "tr",
    "sgn": "sign",
    "expit": "sigmoid",
    "logistic": "sigmoid",
}
_FUNCTIONS = frozenset(
    "exp log det tr sign logit sin cos tan sinh cosh tanh arcsin arccos arctan sigmoid softplus erf ReLU".split()
)
# A letter that may be a known function: which, how many arguments, and the topic of the prose that says so.
_LETTERS = {
    "Gamma": ("gamma", 1, ""),
    "B": ("beta", 2, ""),
    "Phi": ("normal distribution", 1, ""),
    "sigma": ("sigmoid", 1, "sigmoid"),
}
_USUAL = ("E", "P", "Gamma", "Phi", "f", "g")
_UNKNOWN_SIGNS = frozenset(
    r"""\oplus \ominus \bmod \pmod \mod \bigcup \bigcap \iint \iiint \oint \exists \supset \supseteq \subsetneq
    \lesssim \gtrsim \asymp \sqcap \diamond \ni \limsup \liminf \dots \at \neg \top \star \dagger nothing""".split()
)
RESERVED = _UNKNOWN_SIGNS | {*BIG, r"\partial", r"\nabla", *vocabulary.PREFIXES, *vocabulary.EXTREMES}


def product(reading: Reading, parts: Parts) -> Term:
    if any(each.word in _UNKNOWN_SIGNS - {r"\dots", r"\at"} for each in parts):
        raise Unknown
    vectors = [each.word.startswith("bold ") and each.word.islower() for each in parts]
    if any(mark.text == "*" and vectors[at] and vectors[at + 2] for at, mark in enumerate(parts[1:-1])):
        raise Unknown  # a cross product, or a convolution
    factors: list[Term | None] = []
    place = 0
    while place < len(parts):
        part, taken = parts[place], 1
        if part.is_dots:
            factors.append(None)
        elif part.word == r"\at":
            factors = [scripts.evaluated(reading, _whole(factors), part)]
        elif part.kind == "mark" and part.text not in (".", "*"):
            factors, taken = _operated(reading, factors, parts[place:])
            reading.placed(_whole(factors), parts[: place + taken])
        elif part.kind != "mark":
            term, taken = factor(reading, parts[place:])
            factors.append(term)
        place += taken
    return _whole(factors)


def _whole(factors: list[Term | None]) -> Term:
    return multiply(dots.filled("product", factors))


def _operated(reading: Reading, before: list[Term | None], parts: Parts) -> tuple[list[Term | None], int]:
    sign = parts[0].text
    if sign == "-" and len(parts) > 1:
        term, taken = factor(reading, parts[1:])
        return [*before, negate(term)], taken + 1
    if sign not in ("/", "odot") or not before or len(parts) < 2:
        raise Unknown
    is_negated = parts[1].text == "-"
    term, taken = factor(reading, rest := parts[1 + is_negated :])
    end = _end_of_operand(reading, rest, taken)
    is_plain = term.kind == "number" or is_bracketed(rest[0])
    if end > taken and reading.chooses("takes all", joined("term", parts[:2]), first=not is_plain):
        term, taken = reading.run(rest[:end]), end
    term = negate(term) if is_negated else term
    whole = divide(_whole(before), term) if sign == "/" else apply("entrywise", _whole(before), term)
    return [whole], taken + 1 + is_negated


def _end_of_operand(reading: Reading, parts: Parts, start: int) -> int:
    """An operand without brackets ends at a sign, or at the next function."""
    stops = (
        place
        for place in range(start, len(parts))
        if parts[place].kind == "mark"
        or (parts[place].word in RESERVED and not _is_power_of_e(parts[place]))
        or parts[place] == Node("name", "d")
    )
    return next(stops, len(parts))


def _is_power_of_e(node: Node) -> bool:
    return node.word == "exp" and node.script("^") is not None


def factor(reading: Reading, parts: Parts) -> Read:
    try:
        term, taken = _factor(reading, parts)
    except Unknown:
        is_call = len(parts) > 1 and is_bracketed(parts[1]) and parts[0].word not in BIG
        taken = 2 if is_call else len(parts)
        term = opaque(joined("term", parts[:taken]))
    return reading.placed(term, parts[:taken]), taken


def _factor(reading: Reading, parts: Parts) -> Read:
    head, word = parts[0], parts[0].word
    if len(parts) == 1 or parts[1].kind == "mark" or _is_power_of_e(head):
        return reading.term(head), 1
    if increment := _increment(reading, parts):
        return reading.term(increment), 2
    is_mixed = (
        head.kind == "number"
        and parts[1].kind == "fraction"
        and all(each.text.isdigit() for each in (head, *parts[1].parts))
    )
    if is_mixed and reading.chooses(
        "mixed number", first=True, guess="a number and a fraction are multiplied"
    ):
        return Term("add", "", map(reading.term, parts[:2])), 2
    is_set_apart = (
        head.kind == "number" and len(parts) == 2 and is_bracketed(parts[1]) and parts[1].start > head.end + 1
    )
    if is_set_apart and reading.chooses("remark", head, guess="what is in brackets is a remark"):
        return reading.term(head), 2
    if word in ("max", "min") and not head.scripts and parts[1].base.kind == "brackets":
        term = apply(word, *map(reading.term, content(parts[1]).operands("list")))
        return scripts.raised(reading, term, parts[1].scripts, joined("term", parts[:2])), 2
    if word == r"\int":
        return operators.integral(reading, parts)
    if word in BIG or word in vocabulary.EXTREMES:
        return operators.repeated(reading, parts)
    if operators.is_differential(reading, head):
        return operators.differential(reading, parts, factor(reading, parts[1:]))
    if word in vocabulary.PREFIXES or _SPELLINGS.get(word, word) in _FUNCTIONS:
        return _function(reading, parts)
    if (
        is_bracketed(head)
        and not head.scripts
        and is_bracketed(parts[1])
        and (both := _pointwise(reading, *parts[:2]))
    ):
        return scripts.raised(reading, both, parts[1].scripts, joined("term", parts[:2])), 2
    is_chance = word in chances.MEANS | chances.VARIANCES | chances.PROBABILITIES
    is_enclosed = is_bracketed(parts[1]) or (is_chance and parts[1].base.text == "setset")
    if is_enclosed and name_of(head) and _is_called(reading, head, content(parts[1])):
        if _is_mean_of_power(reading, head, parts[1]):
            return _call(reading, head, parts[1]), 2
        term = reading.placed(_call(reading, head, content(parts[1])), [head, parts[1].base])
        if below := parts[1].script("_"):
            term = indexed(term, scripts.subscripts(reading, below))
        return scripts.raised(reading, term, without(parts[1], "_").scripts, joined("term", parts[:2])), 2
    if word in ("bb E", "Var") or (word == "E" and head.script("_") and reading.chooses("mean", head)):
        end = _end_of_operand(reading, parts, 1 + factor(reading, parts[1:])[1])
        return _call(reading, head, joined("term", parts[1:end])), end
    return reading.term(head), 1


def _increment(reading: Reading, parts: Parts) -> Node | None:
    """Δx as one name, so that Δx² is its square."""
    head, letter = parts[0], parts[1].base
    if head != Node("name", "Delta") or not is_letter(letter.text) or letter.kind != "name":
        return None
    is_called = any(map(is_bracketed, parts[2:3]))
    if not reading.chooses("increment", first=letter.text.islower() and not is_called):
        return None
    return joined(
        "piece", [Node("name", f"{letter.text}^Delta", (), head.start, letter.end), *parts[1].scripts]
    )


def _is_mean_of_power(reading: Reading, head: Node, operand: Node) -> bool:
    """In E(Y − μ)², the brackets may belong to the square."""
    is_raised = (
        head.word in chances.MEANS and content(operand).kind in ("sum", "fraction") and operand.script("^")
    )
    return bool(is_raised) and reading.chooses("power inside", head.word, first=operand.base.text == "((")


def _pointwise(reading: Reading, functions: Node, argument: Node) -> Term | None:
    """(f + g)(x), or (g ∘ f)(x)."""
    parts = content(functions).parts
    names = [each for each in parts if each.kind != "mark"]
    if (
        len(parts) != 3
        or len(names) != 2
        or not all(each.kind == "name" and each.text in reading.habits.heads for each in names)
    ):
        return None
    inner = _call(reading, names[1], content(argument))
    if parts[1].text == "circ":
        return Term("call", "", (symbol(names[0].text), inner))
    first = _call(reading, names[0], content(argument))
    return (
        Term("add", "", (first, negate(inner) if parts[1].text == "-" else inner))
        if parts[1].text in "+-"
        else None
    )


def _is_called(reading: Reading, head: Node, inside: Node) -> bool:
    name, habits = name_of(head), reading.habits
    if inside.kind == "number" and name not in habits.bare and head.scripts:
        return True
    if inside.kind in ("list", "condition", "relation", "join") or (head.word and not is_letter(name)):
        return name not in scripts.CONSTANTS
    above = head.script("^")
    if above and above.text in (r"\top", "T"):
        return False
    is_simple = inside.kind != "sum" and not (above and above.kind == "number")
    first = name not in habits.bare and (is_simple or name in habits.called or name in _USUAL)
    is_plain = name_of(inside) not in ("", name) and not inside.script(
        "^"
    )  # nobody brackets one letter to multiply by it
    if (is_plain and not above) or (name in _USUAL and name not in habits.bare):
        return True
    return reading.chooses("call of a sum" if inside.kind == "sum" else "call", name, first=first or is_plain)


def _call(reading: Reading, head: Node, inside: Node) -> Term:
    name, above = name_of(head), head.script("^")
    if above and above.kind == "number":
        return power(_call(reading, without(head, "^"), inside), reading.term(above))
    if term := chances.call(reading, head, inside):
        return term
    items = [each for half in inside.items("condition") for each in half.items("list")]
    arguments = [reading.term(each) for each in items if each.kind != "mark"]
    function, count, topic = _LETTERS.get(name, ("", 0, ""))
    if len(arguments) == count and head.script("_") is None and name not in reading.habits.said and not above:
        is_said = not topic or topic in reading.habits.said
        if reading.chooses(
            "known", name, first=is_said, guess="" if is_said else "σ is the logistic function"
        ):
            return _primed(apply(function, *arguments), head)
    marks = "".join(each.text for each in items if each.kind == "mark")
    function_name = scripts.named(reading, head)
    if above and above.kind == "sum" and reading.term(above) is negate(ONE):
        function_name = scripts.labelled(function_name, "^{-1}")
    elif above:
        function_name = scripts.raised(
            reading, function_name, [each for each in head.scripts if each.text == "^"], head
        )
    if function_name.kind not in ("symbol", "index"):
        raise Unknown
    return _primed(Term("call", marks.strip(",") and marks, (function_name, *arguments)), head)


def _primed(call: Term, head: Node) -> Term:
    if not (order := sum(each.text == "'" for each in head.scripts)):
        return call
    if len(call.parts) - (call.kind == "call") != 1 or order > 3:
        raise Unknown
    return operators.at_point(call, order)


def _function(reading: Reading, parts: Parts) -> Read:
    head = parts[0]
    name, after = _SPELLINGS.get(head.word, head.word), parts[1]
    is_enclosed = after.base.kind == "brackets" and after.base.text in ("((", "[[", "setset")
    operand, taken = factor(reading, parts[1:])
    outer: Parts = ()
    if is_enclosed and after.scripts and not reading.chooses("power inside", joined("term", parts[:2])):
        operand, outer = reading.term(after.base), after.scripts
    end, key = _end_of_operand(reading, parts, taken + 1), joined("term", parts[: taken + 1])
    is_closed = is_enclosed or after.kind == "fraction" or operand.kind in ("probability", "call")
    if end > taken + 1 and reading.chooses("takes all", key, first=not is_closed):
        operand, taken, outer = reading.run(parts[1:end]), end - 1, ()
    elif end < len(parts) and not is_enclosed and reading.chooses("passes signs", key):
        operand, taken = reading.run(parts[1:]), len(parts) - 1
    term = apply(name, operand) if name in _FUNCTIONS else Term("call", "", (symbol(name), operand))
    if name == "log" and (base := _base(reading, head)):
        term = apply("log", operand, base)
    elif head.script("_"):
        raise Unknown
    if above := head.script("^"):
        if above.kind != "number":
            raise Unknown
        term = power(term, reading.term(above))
    reading.placed(term, [head, after.base if outer else parts[taken]])
    return scripts.raised(reading, _primed(term, head), outer, joined("term", parts[:2])), taken + 1


def _base(reading: Reading, head: Node) -> Term | None:
    if below := head.script("_"):
        return reading.term(below)
    said = reading.habits.said
    if head.word == "log" and "base 2" in said:
        return None if reading.chooses("base", "e", guess="logarithms are natural") else number(2)
    for base in ("2", "10") if head.word == "log" else ():
        is_said = ("bits" if base == "2" else "base 10") in said
        if reading.chooses("base", base, guess="" if is_said else f"logarithms are to base {base}"):
            return number(base)
    return None
