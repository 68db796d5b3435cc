"""Which terms can be defined, and under what key a definition is found."""

from __future__ import annotations

from functools import lru_cache

from derive.proofreading.terms.term import TWO, Term, multiply, power

_QUANTITIES = ("probability", "moment", "derivative", "opaque")


def is_name(term: Term) -> bool:
    """x, xᵢ, f(x), σ² or a phrase: what a plain equals sign may define."""
    if term.kind == "power":
        return term.parts[0].kind in ("symbol", "index", "call") and term.parts[1].text == "2"
    if term.kind == "call":
        return all(each.kind not in ("add", "multiply", "divide") for each in term.parts[1:])
    return bool(term.name)


def is_quantity(term: Term) -> bool:
    """P(A), Var X or ∂f/∂x: what has a value of its own, which a document may give or work out."""
    if term.kind == "apply" and term.text in ("log", "logit", "sqrt"):
        return is_quantity(term.parts[0]) or is_name(term.parts[0])
    if term.kind in ("extreme", "negate"):
        return is_quantity(inner := term.parts[term.kind == "extreme"]) or is_name(inner)
    return term.kind in _QUANTITIES


def objective(term: Term) -> Term:
    """The J of "min J = …", which is how authors define it."""
    return term.parts[1] if term.kind == "extreme" and term.text in ("min", "max") else term


def is_numeric(term: Term) -> bool:
    return not term.letters and term.kinds.isdisjoint(("probability", "moment", "opaque", "call"))


@lru_cache(maxsize=5000)
def key_of(term: Term) -> str:
    """Two terms that one definition could cover have the same key."""
    if term.name:
        return term.name
    if term.kind == "probability":
        return " ".join(["P", *sorted({each.text for each in term.inner if each.kind == "takes"})])
    if term.kind in ("moment", "derivative"):
        operands = term.parts[2:] if term.kind == "moment" else term.parts[1:2]
        return " ".join([term.kind, term.text, *sorted({key_of(each) for each in operands})])
    if term.kind in ("sum", "product", "integral"):
        return f"{term.kind} {key_of(term.parts[1])}"
    if term.size > 40 or term.kind in ("number", "constant"):
        return term.kind
    return f"{term.kind}{term.text}({','.join(sorted(map(key_of, term.parts)))})"


def keys_of(term: Term) -> list[str]:
    """With a narrower one first, so that the many facts about H(X, Y) do not crowd out the one about H(X)."""
    narrow = f"{term.name} {term.kind}{term.text}{len(term.parts)}"
    if term.name:
        return [narrow, term.name]
    variables = (
        sorted({each.text for each in term.inner if each.kind == "takes"})
        if term.kind == "probability"
        else []
    )
    return [key_of(term), *(f"value of {each}" for each in variables)]


def keys_in(term: Term) -> list[str]:
    terms = (each for each in term.walk() if each.kind not in ("number", "constant"))
    return list(
        dict.fromkeys(key for each in terms for own in (each, *means_of(each)) for key in keys_of(own))
    )


def means_of(term: Term) -> list[Term]:
    """Those that make up a covariance: of the product, and of each factor."""
    if (term.kind, term.text) != ("moment", "covariance"):
        return []
    *law, first, second = term.parts
    both = power(first, TWO) if first is second else multiply([first, second])
    return [Term("moment", "mean", (*law, each)) for each in (both, first, second)]
