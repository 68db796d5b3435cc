"""What plain SymPy gets wrong on sums of symbolic length, and the small tables that are typed in."""

import mpmath
import pytest
import sympy
from sympy import Eq, IndexedBase, Integral, KroneckerDelta, Product, Rational, Sum, exp, log, symbols

from derive.algebra import Givens, Unsupported, declare, differentiate, simplify, solve, substitute, write_out
from derive.algebra import primitives as table
from derive.algebra.domains import POSITIVE, integers
from derive.algebra.operators import Vector
from derive.algebra.rules.integrals import KNOWN_INTEGRALS
from derive.algebra.rules.series import KNOWN_SERIES

n, d, i, j, k = symbols("n d i j k", integer=True)
z, mu, q = symbols("z mu q", real=True)
w, x, A = (IndexedBase(name, real=True) for name in "wxA")
IN_RANGE = Givens(declare(d, integers(1)), declare(j, integers(1, d)))


def test_a_derivative_captures_no_index():
    assert differentiate(Sum(w[j] ** 2, (j, 1, d)), w[j], IN_RANGE) == 2 * w[j]


def test_a_substitution_captures_no_index():
    result = substitute(Sum(z * w[j], (j, 1, d)), {z: x[j]})
    assert write_out(result, {d: 2}) == x[j] * w[1] + x[j] * w[2]


@pytest.mark.parametrize("domain", [integers(0, d), integers(1, d + 1), integers(1)])
def test_a_delta_stays_unless_its_index_is_in_range(domain):
    total = Sum(KroneckerDelta(j, k) * w[k], (k, 1, d))
    assert simplify(total, IN_RANGE) == w[j]
    assert simplify(total, IN_RANGE.plus(declare(j, domain))).has(KroneckerDelta)


def test_nested_sums_are_swapped_unless_one_range_depends_on_the_other():
    assert simplify(Sum(A[i, j], (i, 1, n), (j, 1, d)) - Sum(A[k, i], (i, 1, d), (k, 1, n))) == 0
    assert simplify(Sum(A[i, j], (i, 1, j), (j, 1, d)) - Sum(A[i, j], (j, 1, i), (i, 1, d))) != 0


def test_a_logarithm_splits_only_over_positive_factors():
    gap = log(Product(x[i], (i, 1, n))) - Sum(log(x[i]), (i, 1, n))
    assert simplify(gap, Givens(declare(x[i], POSITIVE))) == 0
    assert simplify(gap) != 0


def test_solving_through_a_sum():
    assert solve(Sum(x[i] - mu, (i, 1, n)), mu) == Sum(x[i], (i, 1, n)) / n
    score = Sum(x[i] / q - (1 - x[i]) / (1 - q), (i, 1, n))
    assert solve(score, q, Givens(declare(q, sympy.Interval.open(0, 1)))) == Sum(x[i], (i, 1, n)) / n


@pytest.mark.parametrize("equation", [mu**2 - 1, mu + exp(mu), Sum(exp(mu * x[i]), (i, 1, n)) - 2, exp(mu)])
def test_solving_refuses_what_has_no_single_closed_root(equation):
    with pytest.raises(Unsupported):
        solve(equation, mu)


def test_a_case_is_chosen_when_its_sides_become_equal():
    cases = sympy.Piecewise((1, Eq(j, 0, evaluate=False)), (x[j], True))
    assert substitute(cases, {j: 0}) == 1


def test_the_beta_kernel_is_matched():
    a, b = symbols("a b", positive=True)
    assert simplify(Integral(q ** (a - 1) * (1 - q) ** (b - 1), (q, 0, 1)) / sympy.beta(a, b)) == 1
    assert simplify(Integral(q**mu, (q, 0, 1))).has(Integral)  # it diverges for some μ


def test_text_is_never_run():
    with pytest.raises(TypeError, match="not the text"):
        substitute(z, {z: "__import__('os').getcwd()"})


@pytest.mark.parametrize("known", KNOWN_INTEGRALS)
def test_a_known_integral_agrees_with_quadrature(known):
    pairs = [(Rational(a, 2), Rational(b, 3)) for a in (-3, 1, 4) for b in (-2, 5)]
    allowed = [pair for pair in pairs if all(each > 0 for each in known.must_be_positive(*pair))]
    assert allowed
    for u, v in allowed:
        f, g = known.statistics(z)
        with mpmath.workdps(40):
            area = mpmath.quad(
                sympy.lambdify(z, exp(u * f + v * g), "mpmath"), [float(known.lower), float(known.upper)]
            )
        assert float(known.value(u, v)) == pytest.approx(float(area), rel=1e-10)


@pytest.mark.parametrize("known", KNOWN_SERIES)
def test_a_known_series_agrees_with_its_terms(known):
    pairs = [(Rational(ratio, 5), sympy.S(a)) for ratio in (1, 2, 7) for a in (-1, 1, 4)]
    allowed = [pair for pair in pairs if all(each > 0 for each in known.must_be_positive(*pair))]
    assert allowed
    for ratio, a in allowed:
        terms = (known.coefficient(sympy.S(t), a) * ratio**t for t in range(min(known.last(a), 80) + 1))
        assert float(known.value(ratio, a)) == pytest.approx(float(sum(terms)), rel=1e-12)


@pytest.mark.parametrize(
    "primitive",
    [
        each
        for each in table.Primitive.__subclasses__()
        if each not in (table.VectorPrimitive, table.Normalised)
    ],
)
def test_a_primitive_s_slope_is_that_of_its_definition(primitive):
    found = table.without_primitives(differentiate(primitive(z), z))
    expected = table.without_primitives(primitive(z)).diff(z)
    for place in (Rational(-3), Rational(-1, 7)):
        assert abs((found - expected).subs(z, place).evalf(40)) < 1e-30


@pytest.mark.parametrize("primitive", table.VectorPrimitive.__subclasses__())
@pytest.mark.parametrize("place", [1, 2, 3])
def test_a_vector_primitive_s_partial_is_that_of_its_definition(primitive, place):
    positions = {table.log_sum_exp: (), table.softmax_gap: (1, 2)}.get(primitive, (1,))
    call = primitive(Vector(x[k], (k, 1, 3)), *positions)
    found, value = (
        write_out(table.without_primitives(each)) for each in (call.partial(sympy.S(place)), call)
    )
    point = {x[1]: Rational(1, 3), x[2]: -1, x[3]: 2}
    assert abs((found - value.diff(x[place])).subs(point).evalf(40)) < 1e-30


@pytest.mark.parametrize("place", [-30, -1, 0, 1, 30])
def test_the_normal_excess_is_positive_as_the_prover_assumes(place):
    assert table.without_primitives(table.normal_excess(z)).subs(z, place).evalf(300) > 0
