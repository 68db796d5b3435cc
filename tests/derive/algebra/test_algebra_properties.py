"""On generated expressions, each operation agrees with plain SymPy on the sums written out."""

import random

import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import IndexedBase, KroneckerDelta, Product, Rational, Sum, exp, log, symbols

from derive.algebra import Givens, Unsupported, declare, differentiate, simplify, solve, substitute, write_out
from derive.algebra.domains import POSITIVE, integers

n, i, j, k = symbols("n i j k", integer=True)
t, u = symbols("t u", real=True)
x, w, A = (IndexedBase(name, real=True) for name in "xwA")
INDICES = (i, j, k)
GIVENS = Givens(
    declare(n, integers(1)),
    *(declare(each, integers(1, n)) for each in INDICES),
    declare(w[i], POSITIVE),
    declare(u, POSITIVE),
)

index = st.sampled_from(INDICES)
leaves = st.one_of(
    st.builds(lambda place: x[place], index),
    st.builds(lambda place: w[place], index),
    st.builds(lambda row, column: A[row, column], index, index),
    st.builds(KroneckerDelta, index, index),
    st.builds(lambda place: log(Product(u * w[place], (place, 1, n))), index),
    st.sampled_from([t, u, n, Rational(2), Rational(-1, 2)]),
)


def grown(parts):
    return st.one_of(
        st.builds(lambda a, b: a + b, parts, parts),
        st.builds(lambda a, b: a * b, parts, parts),
        # The same few letters are bound again and again, and are also free: every chance of a capture.
        st.builds(lambda a, b, place: Sum(a * b, (place, 1, n)), parts, parts, index),
        st.builds(lambda a, place: Sum(a, (place, 2, n)), parts, index),
        st.builds(lambda a, place: Sum(a, (place, 1, n - 1)), parts, index),
        st.builds(lambda a: a**2, parts),
        st.builds(lambda a, b: a / (1 + exp(b)), parts, leaves),
        st.builds(lambda a: log(1 + exp(a)), leaves),
    )


expressions = st.recursive(leaves, grown, max_leaves=6)
places = st.integers(1, 3).flatmap(
    lambda size: st.fixed_dictionaries({n: st.just(size), **dict.fromkeys(INDICES, st.integers(1, size))})
)


def by_hand(expression, place):
    """The sums written out, by recursion on SymPy's own objects."""
    if isinstance(expression, Sum | Product):
        *inner, (variable, lower, upper) = expression.limits
        body = expression.func(expression.function, *inner) if inner else expression.function
        span = range(by_hand(lower, place), by_hand(upper, place) + 1)
        terms = [by_hand(body, place | {variable: each}) for each in span]
        return (sympy.Add if isinstance(expression, Sum) else sympy.Mul)(*terms)
    if isinstance(expression, sympy.Indexed):
        return sympy.Symbol(f"{expression.base}{[by_hand(each, place) for each in expression.indices]}")
    if not expression.args:
        return sympy.S(place.get(expression, expression))
    return expression.func(*(by_hand(part, place) for part in expression.args))


def assert_same(first, second):
    values = {
        name: Rational(random.Random(str(name)).randint(3, 40), 23) for name in (first - second).free_symbols
    }
    gap = (first - second).xreplace(values).evalf(40, maxn=60)
    assert abs(gap) < 1e-20, (first, second)


@settings(max_examples=120)
@given(expressions, places, st.sampled_from([x[j], w[i], A[j, k], A[k, k], t, u]))
def test_differentiate(expression, place, variable):
    found = differentiate(expression, variable, GIVENS)
    assert_same(by_hand(found, place), by_hand(expression, place).diff(by_hand(variable, place)))


@settings(max_examples=120)
@given(expressions, places)
def test_simplify(expression, place):
    assert_same(by_hand(simplify(expression, GIVENS), place), by_hand(expression, place))


@settings(max_examples=120)
@given(expressions, places, st.sampled_from([t, x[j], A[i, k]]), expressions)
def test_substitute(expression, place, old, new):
    expected = by_hand(expression, place).xreplace({by_hand(old, place): by_hand(new, place)})
    assert_same(by_hand(substitute(expression, {old: new}), place), expected)


@settings(max_examples=60)
@given(expressions, places)
def test_write_out(expression, place):
    written = write_out(expression, place)
    assert not written.has(Sum, Product)
    assert_same(by_hand(written, {}), by_hand(expression, place))


@settings(max_examples=60)
@given(expressions, places, index)
def test_solve(expression, place, bound):
    unknown = sympy.Symbol("mu", real=True)
    equation = Sum(w[bound] * (expression - unknown), (bound, 1, n))
    try:
        root = solve(equation, unknown, GIVENS)
    except Unsupported as error:
        raise AssertionError(f"{equation}: {error}") from error
    assert not root.has(unknown)
    assert_same(by_hand(equation, place).xreplace({unknown: by_hand(root, place)}), sympy.S.Zero)
