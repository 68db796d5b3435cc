"""Posteriors that are narrow, spiky or made of huge counts, against answers that come by another route."""

import math
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from scipy import special

import derive
import numeric
from numeric import BetaPosterior, Posterior
from tests.numeric.reference import HOURS, PASSED


def close(value, rel=1e-6):
    return pytest.approx(value, rel=rel, abs=0)


def normal(value, centre, spread):
    return math.exp(-(((value - centre) / spread) ** 2) / 2) / (spread * math.sqrt(2 * math.pi))


@pytest.mark.parametrize(("spread", "is_hidden"), [(0.1, False), (1e-5, False), (0.1, True)])
def test_a_spike_above_a_floor_of_outliers(spread, is_hidden):
    def log_likelihood(x, centre):
        return math.log(0.9 * normal(x / (1 + is_hidden), centre, spread) + 0.1 / 10**4)

    data = [(3700 + step * spread) * (1 + is_hidden) for step in (-1, 0, 1)]
    posterior = Posterior(log_likelihood, data=data, lower=0, upper=10**4)
    assert (posterior.mean, posterior.mode) == close((3700, 3700))
    assert posterior.interval(0.6827) == pytest.approx(
        3700 + spread / 3**0.5 * np.array([-1, 1]), abs=spread / 1000
    )


def test_a_spike_at_a_number_in_the_function():
    seen = np.array([-41_234.5678])
    posterior = Posterior(
        lambda t: math.log(normal(seen[0], t, 1e-4) + 1e-9), lambda t: -((t / 1e5) ** 2) / 2
    )
    spike, floor = normal(seen[0], 0, 1e5), 1e-9
    assert posterior.mean == close(seen[0] * spike / (spike + floor))


@pytest.mark.parametrize("upper", [1000, 100_000])
def test_one_heavy_integer(upper):
    posterior = Posterior(lambda n: math.log(1000) * (n * n == 737**2), lower=1, upper=upper, integer=True)
    assert (posterior.mode, posterior.mean) == (
        737,
        close((upper * (upper + 1) / 2 + 999 * 737) / (upper + 999)),
    )
    assert posterior.predictive(lambda n: n * n == 500**2) == close(1 / (upper + 999))


def test_a_peak_that_is_met_later_is_taken_in():
    place = math.pi / 10
    posterior = Posterior(lambda t: math.log(1 + 10 * normal(10 * t, math.pi, 1e-6)), lower=0, upper=1)
    posterior.density(place)
    assert (posterior.mode, posterior.mean) == close((place, (place + 0.5) / 2))


def test_many_narrow_peaks():
    posterior = Posterior(lambda t: 300 * math.cos(2 * math.pi * t) + t / 100, lower=0.5, upper=100.5)
    peaks = np.arange(1, 101)
    assert posterior.mean == close(np.average(peaks, weights=np.exp(peaks / 100)))


@pytest.mark.parametrize(("spread", "factor"), [(0.005, 1), (1e-7, 1), (0.005, 2)])
def test_a_narrow_predictive(spread, factor):
    posterior, new = Posterior(lambda t: -(((t - 100) / 10) ** 2) / 2), 103.3 * factor
    found = posterior.predictive(lambda t: normal(new / factor, t, spread))
    assert found == close(normal(103.3, 100, math.hypot(10, spread)))


def test_a_predictive_that_is_not_found_is_not_called_0():
    posterior = Posterior(lambda t: 0, lower=0, upper=7)
    assert posterior.predictive(lambda bound: (bound >= 8) / bound) == 0
    with pytest.raises(numeric.ConvergenceError, match="too narrow"):
        posterior.predictive(lambda t: normal(t * t, 11.3, 1e-9))


def lower_tail(a, b, value):
    """By mpmath's own quadrature, in pieces of a standard deviation."""
    with mpmath.workdps(60):
        a, b, value = map(mpmath.mpf, (a, b, value))
        spread = mpmath.sqrt(a * b / (a + b + 1)) / (a + b)
        constant = mpmath.loggamma(a + b) - mpmath.loggamma(a) - mpmath.loggamma(b)
        edges = sorted({max(value - step * spread, 0) for step in (0, 1, 3, 9, 27, 81)})
        return float(
            mpmath.quad(
                lambda q: mpmath.exp((a - 1) * mpmath.log(q) + (b - 1) * mpmath.log1p(-q) + constant),
                edges,
                maxdegree=5,
            )
        )


@pytest.mark.parametrize(
    "counts", [(1, 1), (999, 9100), (3, 10**9), (10**6, 10**15), (10**12, 3 * 10**12), (10**15, 10**15)]
)
def test_beta_quantiles_against_mpmath(counts):
    posterior = BetaPosterior(*counts)
    for share in (1e-6, 0.025, 0.975):
        tail = lower_tail(*posterior.parameters, cut := posterior.quantile(share))
        assert tail == close(share, rel=1e-7)
        assert (posterior.probability_at_most(cut), posterior.probability_above(cut)) == close(
            (tail, 1 - tail), 1e-10
        )


@pytest.mark.parametrize("a", [1e-3, 0.5, 7, 1e15])
def test_beta_tails_that_have_a_closed_form(a):
    for share in (1e-200, 0.3, 0.999):
        assert BetaPosterior(a=a).quantile(share) == close(share ** (1 / a), 1e-10)
        assert BetaPosterior(b=a).quantile(share) == close(-math.expm1(math.log1p(-share) / a), 1e-10)
    assert BetaPosterior(a=a).probability_above(0.9) == close(-math.expm1(a * math.log(0.9)), 1e-11)


@pytest.mark.parametrize("count", [1, 10**6, 10**12, 10**15])
def test_beta_predictives_and_densities_at_huge_counts(count):
    posterior, a = BetaPosterior(count, count), count + 1
    exact = Fraction(6 * (a * (a + 1)) ** 2, math.prod(range(2 * a, 2 * a + 4)))
    assert posterior.predictive(2, 2) == close(float(exact), 1e-14)
    assert BetaPosterior().predictive(count, count) == close(1 / (2 * count + 1), 1e-14)
    assert posterior.density(0.5) == close(2 * math.sqrt(a / math.pi), max(1 / count, 1e-13))


def test_counts_may_be_whole_floats():
    assert BetaPosterior(7.0, np.float64(2)) == BetaPosterior(7, 2)
    with pytest.raises(ValueError, match="whole number"):
        BetaPosterior(7.5, 2)


def test_threads_leave_the_global_precision_alone(monkeypatch):
    fit, seen = numeric.fit_logistic(HOURS, PASSED), set()
    monkeypatch.setattr("numeric.support.progress.pulse", lambda: seen.add(mpmath.mp.prec))
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: fit.certify(), range(8)))
        assert seen == {53}
        list(pool.map(lambda step: sympy.erf(sympy.Rational(step, 99)).evalf(200 + step), range(300)))
        assert all(pool.map(derive.check, [rf"\Gamma({step}/3) > 0" for step in range(1, 5)]))
    assert mpmath.mp.prec == 53


@pytest.mark.parametrize("share", [1e-5, 1e-15, 1e-60])
def test_quantiles_in_far_tails(share):
    assert Posterior(lambda t: -math.log1p(t * t)).quantile(share) == close(-1 / math.tan(math.pi * share))
    assert Posterior(lambda t: -t * t / 2).quantile(share) == close(special.ndtri(share))
    halving = Posterior(lambda n: n * math.log(2), upper=-1, integer=True)
    assert halving.quantile(share) == math.ceil(math.log2(share)) - 1


def test_integers_with_gaps():
    posterior = Posterior(
        lambda n: -math.inf if n % 1000 else -(((n - 50_000) / 3000) ** 2) / 2, lower=0, integer=True
    )
    assert (posterior.mean, posterior.std) == close((50_000, 3000))


def test_data_as_people_hold_them():
    single = np.random.default_rng(0).normal(3, 1, 50).astype(np.float32)
    assert Posterior(lambda t: -((single - t) ** 2).sum() / 2).mean == close(single.astype(float).mean())
    assert Posterior(
        lambda row, t: -((row[1] - t * row[0]) ** 2), data=np.array([[1, 2], [2, 4]])
    ).mean == close(2)
    with pytest.raises(ValueError, match="NaN"):
        Posterior(lambda x, t: -((x - t) ** 2), data=[1, math.nan])


def test_beta_at_its_extremes():
    assert BetaPosterior(10**15, 0).density(1.0) == close(1e15)
    assert BetaPosterior(1000, 0, 1e-20, 1e-20).interval() == (1, 1)
    assert BetaPosterior(a=1e-12).probability_above(1e-100) == close(1e-10 * math.log(10))
