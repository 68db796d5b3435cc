"""Sums, products, integrals, extremes and derivatives: what each binds, and how far it reaches."""

from __future__ import annotations

from derive.proofreading.terms.reading import (
    BIG,
    DIFFERENTIALS,
    Reading,
    Unknown,
    is_bracketed,
    name_of,
    opaque,
)
from derive.proofreading.terms.term import ONE, Term, substituted, symbol
from derive.reading.syntax import Node, Parts, joined, vocabulary

_D = Node("name", "d")
Read = tuple[Term, int]  # a term, and how many parts it took


def with_reach(reading: Reading, parts: Parts) -> Node | None:
    """A sum in which an operator takes in the terms that follow, as in Σ aᵢ − bᵢ; or None if none does."""
    for place, part in enumerate(parts[:-1]):
        run = part.items("term")
        for at in reversed(range(len(run) - 1)):
            if (end := _reach(reading, run[at:], parts, place)) > place:
                inner = joined("sum", [joined("term", run[at + 1 :]), *parts[place + 1 : end + 1]])
                last, tail = inner.parts[-1].items("term"), _tail(inner.parts[-1], run[at])
                inner = joined("sum", [*inner.parts[:-1], joined("term", last[: len(last) - len(tail)])])
                grouped = Node("brackets", "{", (inner,), inner.start, inner.end)
                return joined(
                    "sum",
                    [*parts[:place], joined("term", [*run[: at + 1], grouped, *tail]), *parts[end + 1 :]],
                )
    return None


def _tail(term: Node, operator: Node) -> Parts:
    run = term.items("term")
    return run[run.index(_D) :] if operator.word == r"\int" and _D in run[1:] else ()


def _reach(reading: Reading, run: Parts, parts: Parts, place: int) -> int:
    if (word := run[0].word) not in (*BIG, *vocabulary.EXTREMES):
        return place
    later = [at for at in range(place + 1, len(parts)) if parts[at].kind != "mark"]
    if word == r"\int":
        closing = (at for at in later if _D in parts[at].items("term")[1:-1])
        end = place if _D in run else next(closing, place)
        return place if any(each.word == word for each in parts[end].items("term")) else end
    if not (variables := _bound(reading, run[0])):
        return place
    using = [at for at in later if _is_free(variables[0][0], reading.term(parts[at]))]
    if using and not reading.chooses("stops short", run[0]):
        return using[-1]
    is_open = not is_bracketed(run[-1]) or len(run) > 2
    guess = "a sum takes in all the terms after it" * (word in BIG)
    return (
        later[-1]
        if is_open and reading.chooses("reach" if guess else "takes all", run[0], guess=guess)
        else place
    )


def _is_free(variable: Term, term: Term) -> bool:
    return variable.letters <= term.letters and variable in term.walk()


def _bound(reading: Reading, head: Node) -> list[tuple[Term, tuple[Term, ...]]]:
    """Each variable under an operator, with its limits or its set."""
    below, above = head.script("_"), head.script("^")
    if below is None:
        return []
    items = below.operands("list")
    *shared, last = items
    parts = last.items("relation")
    if any(each.kind == "relation" for each in shared):
        first = items[0].items("relation")[0]
        return [(reading.term(first), (_set(reading, head, first),))]
    limits: tuple[Term, ...]
    if len(parts) == 1:
        limits = (ONE, reading.term(above)) if above else ()
    elif len(parts) == 3 and parts[1].text == "=" and above:
        limits = (reading.term(parts[2]), reading.term(above.items("relation")[-1]))
    elif len(parts) == 5 and parts[1].text == parts[3].text == "<=":
        low, _, middle, _, high = parts
        parts, limits = (middle,), (reading.term(low), reading.term(high))
    elif parts[1].text == "!=":
        limits = (Term("apply", "except", (reading.term(parts[2]),)),)
    elif parts[1].text == "to":
        limits = (reading.term(parts[2]),)
    elif parts[1].text == "in" and reading.chooses("sets are idle"):
        limits = ()
    else:
        limits = (_set(reading, head, parts[0]),)
    return [(reading.term(each), limits) for each in (*shared, parts[0])]


def _set(reading: Reading, head: Node, variable: Node) -> Term:
    term = opaque(Node("set", "", head.scripts))
    return term.with_parts(each for each in term.parts if each.text != variable.word)


def binding(kind: str, text: str, variable: Term, body: Term, limits: tuple[Term, ...]) -> Term:
    if variable.kind == "index":  # x₁ is bound, and x₂ is not
        plain = symbol(
            variable.name + "_" + "".join(each.text or each.spelling for each in variable.parts[1:])
        )
        variable, body = plain, substituted(body, {variable: plain})
    if variable.kind != "symbol":
        raise Unknown
    return Term(kind, text, (variable, body, *limits))


def repeated(reading: Reading, parts: Parts) -> Read:
    """A sum, a product, an extreme or a limit."""
    head = parts[0]
    kind = {r"\sum": "sum", r"\prod": "product"}.get(head.word, "extreme")
    variables, end = _bound(reading, head), len(parts)
    if kind == "product" and variables:
        end = _end_of_product(reading, parts, variables[0][0])
    body = reading.run(parts[1:end])
    if not head.scripts:
        variables = [(each, ()) for each in _subscripts_in(body)[:1]]
    if not variables:
        raise Unknown
    for variable, limits in reversed(variables):
        body = binding(kind, head.word * (kind == "extreme"), variable, body, limits)
    return body, end


def _subscripts_in(body: Term) -> list[Term]:
    below = (each for term in body.walk() if term.kind == "index" for each in term.parts[1:])
    return [each for each in below if each.kind == "symbol" and each.text in body.letters]


def _end_of_product(reading: Reading, parts: Parts, variable: Term) -> int:
    """It ends at a dot, or at another product, after which its index is not used."""
    is_break = [each.kind == "mark" or each.word == r"\prod" for each in parts]
    for end in range(2, len(parts)):
        is_alone = end == 2 and is_bracketed(parts[1])
        rest = parts[end + (parts[end].kind == "mark") :]
        if (
            (is_break[end] or is_alone)
            and parts[end].text != "/"
            and not _is_free(variable, reading.run(rest))
        ) and not reading.chooses("takes all", (parts[0], end)):
            return end
    return len(parts)


def integral(reading: Reading, parts: Parts) -> Read:
    head, depth = parts[0], 0
    below, above = head.script("_"), head.script("^")
    limits = tuple(reading.term(each.items("relation")[-1]) for each in (below, above) if each)
    if len(limits) == 1 and reading.chooses("sets are idle", first=True):
        limits = ()
    for place in range(1, len(parts) - 1):
        depth += parts[place].word == r"\int"
        if parts[place] != _D or parts[place + 1].kind == "mark" or (depth := depth - 1) >= 0:
            continue
        variables, end = [reading.term(parts[place + 1])], place + 2
        while parts[end : end + 1] == (_D,) and end + 1 < len(parts) and len(limits) < 2:
            variables, end = [*variables, reading.term(parts[end + 1])], end + 2
        inner = parts[1 : place - (parts[place - 1].kind == "mark")]
        if not inner:
            inner, end = parts[end:], len(parts)
        elif parts[end:] and is_bracketed(parts[end]):  # dF(x)
            raise Unknown
        body = reading.run(inner) if inner else ONE
        for variable in variables:
            body = binding("integral", "", variable, body, limits)
        return body, end
    if (
        below is None
        or above
        or not _is_free(variable := reading.term(below), body := reading.run(parts[1:]))
    ):
        raise Unknown
    return binding("integral", "", variable, body, ()), len(parts)


def variables_of(reading: Reading, node: Node) -> list[Term]:
    """What a fraction differentiates by, if it is a derivative."""
    if node.kind != "fraction":
        return []
    above, below = (each.items("term") for each in node.parts)
    if above[0].word == r"\partial" and len(below) == 1 and name_of(below[0]):  # the second ∂ is left out
        below = (above[0].base, *below)
    if above[0].word not in DIFFERENTIALS or below[0].word not in DIFFERENTIALS or len(below) < 2:
        return []
    starts = [place for place, each in enumerate(below) if each.word in DIFFERENTIALS and not each.scripts]
    found = []
    for start, end in zip(starts, [*starts[1:], len(below)], strict=True):
        variable = reading.run(below[start + 1 : end])
        variable = variable.parts[0] if variable.kind == "transpose" else variable
        is_repeated = (
            variable.kind == "power" and above[0].scripts and variable.parts[1].text in ("2", "3", "4")
        )
        found += [variable.parts[0]] * int(variable.parts[1].text) if is_repeated else [variable]
    order = above[0].script("^")
    if (order.text if order else "1") != str(len(found)):
        raise Unknown
    return found


def differentiated(body: Term, variables: list[Term]) -> Term:
    for variable in reversed(variables):
        if variable.kind == "power" and variable.parts[0].kind == "symbol" and variable.parts[1].text == "2":
            root, square = variable.parts[0], symbol(variable.parts[0].text + "^2")  # by σ²
            body = substituted(body, {variable: square, root: Term("apply", "sqrt", (square,))})
            body = Term("derivative", "", (square, body, variable))
        else:
            body = Term("derivative", "", (variable, body, variable))
    return body


def derivative(reading: Reading, node: Node) -> Term | None:
    """∂f/∂x."""
    variables = variables_of(reading, node)
    return differentiated(reading.run(node.parts[0].items("term")[1:]), variables) if variables else None


def is_differential(reading: Reading, node: Node) -> bool:
    """Whether it is d/dx, ∇ or ∂ₓ, which act on what follows."""
    is_bare = node.kind == "fraction" and node.parts[0].kind != "term" and variables_of(reading, node)
    return bool(is_bare) or node.word in (r"\nabla", r"\partial")


def differential(reading: Reading, parts: Parts, first: Read) -> Read:
    """`first` is the factor after the operator."""
    head, (body, end) = parts[0], (first[0], first[1] + 1)
    is_enclosed = is_bracketed(parts[1]) and not parts[1].scripts
    is_closed = (
        body.kind == "call"
        or is_enclosed
        or (head.word and not head.scripts)
        or any(is_differential(reading, each) for each in parts[end:])
    )
    if end < len(parts) and reading.chooses("takes all", joined("term", parts[:2]), first=not is_closed):
        body, end = reading.run(parts[1:]), len(parts)
    if head.kind == "fraction":
        return differentiated(body, variables_of(reading, head)), end
    below, above = head.script("_"), head.script("^")
    if above and above.text != "2":
        raise Unknown
    order = 2 if above else 1
    if body.kind == "call" and len(body.parts) == 2 and (not below or reading.term(below) not in body.walk()):
        return at_point(body, order), end
    if below is None and order == 1 and body.kind == "call" and all(each.name for each in body.parts[1:]):
        return Term("matrix", "1", (differentiated(body, [each]) for each in body.parts[1:])), end
    if below is None:
        return Term("call", "", (symbol("gradient" * order), body)), end
    return differentiated(body, [reading.term(below)] * order), end


def at_point(call: Term, order: int) -> Term:
    """f′(a), or ∇f(a)."""
    point = call.parts[-1]
    variable = point if point.kind == "symbol" else symbol("argument")
    body = differentiated(call.with_part(len(call.parts) - 1, variable), [variable] * (order - 1))
    return Term("derivative", "", (variable, body, point))
