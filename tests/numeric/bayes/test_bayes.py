import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats

import numeric
from numeric import Beliefs, BetaPosterior, ContingencyTable, ImpossibleEvidenceError, Posterior

DICE = {sides: dict.fromkeys(range(1, sides + 1), Fraction(1, sides)) for sides in (4, 6, 8)}
BOYS, GIRLS = 251_527, 241_945


def close(expected, rel=1e-8):
    return pytest.approx(expected, rel=rel, abs=0)


def test_fractions_stay_exact():
    assert repr(numeric.bayes_rule(Fraction(5, 20), Fraction(2, 5), Fraction(8, 20))) == "Fraction(1, 4)"
    assert repr(numeric.bayes_rule(1, 1, 1)) == "Fraction(1, 1)"
    assert numeric.total_probability([Fraction(1, 3), Fraction(2, 3)], [1, Fraction(1, 7)]) == Fraction(3, 7)
    assert numeric.screening(Fraction(1, 100), Fraction(9, 10), Fraction(1, 1000)) == Fraction(100, 111)


def test_screening():
    found = [round(100 * numeric.screening(each, 0.9, 0.001), 2) for each in (1e-5, 1e-4, 1e-3, 1e-2)]
    assert found == [0.89, 8.26, 47.39, 90.09]


def test_contingency_table():
    table = ContingencyTable({"A": {"B": 2, "not B": 3}, "not A": {"B": 6, "not B": 9}})
    assert table.probability("A", given="B") == table.probability("A") == Fraction(1, 4)
    assert table.probability("B", given="A") == Fraction(2, 5)
    assert table.probability("A", "B") == Fraction(1, 10)
    assert table.probability("A", "not A") == 0
    assert table.are_independent("A", "B")
    assert repr(table).split()[-4:] == ["total", "8", "12", "20"]
    assert not ContingencyTable({"A": {"B": 0.2, "C": 0.3}, "D": {"B": 0.3, "C": 0.2}}).are_independent(
        "A", "B"
    )


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: numeric.bayes_rule(0.5, 0, 0), ImpossibleEvidenceError, "probability 0"),
        (lambda: numeric.bayes_rule(0.5, 0.9, 0.1), ValueError, "contradict"),
        (lambda: numeric.bayes_rule(0.9, 0.1, 0.5), ValueError, "contradict"),
        (lambda: numeric.screening(5, 0.9, 0.1), ValueError, "prevalence must be a probability"),
        (lambda: numeric.screening(0, 0.9, 0), ImpossibleEvidenceError, "never positive"),
        (lambda: numeric.total_probability([0.5, 0.4], [1, 1]), ValueError, "add up to 1"),
        (
            lambda: ContingencyTable({"A": {"B": 0, "C": 1}}).probability("A", given="B"),
            ImpossibleEvidenceError,
            "never",
        ),
        (lambda: ContingencyTable({"A": {"B": 1}}).probability("Z"), ValueError, "no event 'Z'"),
        (lambda: ContingencyTable({"A": {"A": 1}}), ValueError, "both a row and a column"),
        (lambda: ContingencyTable({"A": {"B": 1}, "C": {"D": 1}}), ValueError, "missing"),
        (lambda: Beliefs(DICE).update([1, 9]), ImpossibleEvidenceError, "observation 9"),
        (lambda: Beliefs(DICE, [1, 0, 0]).history([1, 5, 2]), ImpossibleEvidenceError, "observation 5"),
        (lambda: Beliefs({"bent": {0: 0.5, 1: 0.6}}), ValueError, "'bent' must add up to 1"),
        (lambda: Beliefs(DICE, {4: 1}), ValueError, "one probability for each"),
        (lambda: Beliefs({"odd": lambda _: -1}).observe(0), ValueError, "under 'odd'"),
        (lambda: Beliefs(DICE).update(3), TypeError, "observe"),
        (lambda: BetaPosterior(-1, 2), ValueError, "successes"),
        (lambda: BetaPosterior(a=0), ValueError, "a must be"),
        (lambda: BetaPosterior().update([0, 2]), ValueError, "not 2"),
        (lambda: BetaPosterior().mode, ValueError, "no single mode"),
        (lambda: BetaPosterior().interval(95), ValueError, "level"),
        (lambda: Posterior(lambda _: 0, lower=0), ValueError, "improper"),
        (lambda: Posterior(lambda n: -math.log(n), lower=1, integer=True), ValueError, "improper"),
        (
            lambda: Posterior(lambda q: -math.log(q), lower=0, upper=1),
            (ValueError, numeric.ConvergenceError),
            "finite integral",
        ),
        (lambda: Posterior(lambda t: -math.log(abs(t)) - t * t), ValueError, "improper"),
        (lambda: Posterior(lambda t: np.logaddexp(-t * t, -60)), ValueError, "improper"),
        (lambda: Posterior(lambda t: -np.log1p(t * t), lower=0).mean, ValueError, "no finite mean"),
        (lambda: Posterior(lambda t: -t * t).evidence, ValueError, "prior is improper"),
        (lambda: Posterior(lambda _: -math.inf, lower=0, upper=1), ImpossibleEvidenceError, "impossible"),
        (
            lambda: Posterior(lambda t: 0 * math.log(t - 0.5), lower=0, upper=1),
            ValueError,
            "cannot be computed",
        ),
        (lambda: Posterior(lambda t: np.zeros(2)), TypeError, "one number"),
        (lambda: Posterior(lambda t: 0, lower=1.2, upper=1.8, integer=True), ValueError, "no value"),
    ],
)
def test_what_has_no_answer_is_refused(call, kind, message):
    with pytest.raises(kind, match=message):
        call()


def test_beliefs_after_each_throw():
    beliefs = Beliefs(DICE)
    assert_allclose(beliefs.history([3, 5]), [[1 / 3] * 3, [6 / 13, 4 / 13, 3 / 13], [0, 16 / 25, 9 / 25]])
    after = beliefs.update([3, 5])
    assert after.best == 6
    assert after.log_evidence == close(math.log((1 / 36 + 1 / 64) / 3))
    assert after.predictive(7) == close(9 / 25 / 8)
    assert after.predictive(9) == 0
    assert beliefs.probabilities[4] == close(1 / 3)


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(st.lists(st.integers(1, 8), max_size=30), st.randoms(use_true_random=False))
def test_order_and_batching_change_nothing(throws, random):
    start = Beliefs(DICE, {8: 0.1, 6: 0.2, 4: 0.7})
    shuffled, cut = random.sample(throws, len(throws)), random.randint(0, len(throws))
    other = start.update(shuffled[:cut])
    for throw in shuffled[cut:]:
        other = other.observe(throw)
    assert other.probabilities == pytest.approx(start.update(throws).probabilities, rel=1e-11)
    assert other.log_evidence == pytest.approx(start.update(throws).log_evidence)


def test_a_million_observations_do_not_underflow():
    coins = Beliefs({"low": {0: 0.6, 1: 0.4}, "high": stats.bernoulli(0.6).pmf})
    sure = coins.update(np.ones(500_001, dtype=int))
    assert sure.log_probabilities["low"] == close(500_001 * math.log(2 / 3))
    assert sure.update([0] * 500_000).probabilities["high"] == close(0.6)


def test_the_birth_ratio():
    numerical = Posterior(lambda q: BOYS * math.log(q) + GIRLS * math.log1p(-q), lower=0, upper=1)
    for posterior in (BetaPosterior(BOYS, GIRLS), numerical):
        assert posterior.probability_at_most(0.5) == close(1.146058490e-42, rel=2e-9)
        assert posterior.mode == close(BOYS / (BOYS + GIRLS), rel=1e-7)
    assert BetaPosterior(GIRLS, BOYS).probability_above(0.5) == close(1.146058490e-42, rel=1e-9)


@pytest.mark.parametrize("counts", [(7, 3, 2, 5), (0, 4, 1, 1), (3, 0, 0.5, 0.5), (4000, 10**7, 1, 3)])
def test_the_closed_form_agrees_with_integration(counts):
    successes, failures, a, b = counts
    closed = BetaPosterior(*counts)
    numerical = Posterior(
        lambda q: successes * math.log(q) + failures * math.log1p(-q),
        lambda q: (a - 1) * math.log(q) + (b - 1) * math.log1p(-q),
        lower=0,
        upper=1,
    )
    assert closed.parameters == (a + successes, b + failures)
    for name in ("mean", "std", "mode", "log_evidence"):
        assert getattr(numerical, name) == close(getattr(closed, name), rel=1e-6), name
    assert numerical.interval(0.9) == close(closed.interval(0.9), rel=1e-6)
    assert numerical.density(closed.mean) == close(closed.density(closed.mean), rel=1e-6)
    assert numerical.predictive(lambda q: 3 * q * q * (1 - q)) == close(closed.predictive(2, 1), rel=1e-6)
    assert numerical.prior.predictive(lambda q: q) == close(closed.prior.predictive(), rel=1e-6)


def test_beta_updates_and_ends():
    posterior = BetaPosterior().update([1, True, 0]).update(np.array([1]))
    assert posterior == BetaPosterior(3, 1)
    assert posterior.evidence == close(1 / 20)
    assert posterior.predictive(0, 1) == close(1 / 3)
    assert_allclose(BetaPosterior(1, 0).density([-1, 0, 1, 2]), [0, 0, 2, 0])
    assert "0.75" in posterior._repr_html_()


@pytest.mark.parametrize("prior", [(1, 1), (20, 2), (0.5, 0.5)])
def test_bernstein_von_mises(prior):
    distances = [
        BetaPosterior(3 * tenth, 7 * tenth, *prior).distance_to_normal() for tenth in (1, 100, 10**4, 10**6)
    ]
    assert distances == sorted(distances, reverse=True)
    assert distances[2] / distances[3] == close(10, rel=0.02)  # it falls as 1/√n


@pytest.mark.parametrize(
    "log_likelihood",
    [lambda n: -math.log(math.comb(n, 4)), lambda n: special.gammaln(n - 3) - special.gammaln(n + 1)],
)
def test_german_tanks(log_likelihood):
    tanks = Posterior(log_likelihood, lower=60, integer=True)
    assert (tanks.mode, tanks.mean) == (60, close(88.5))

    def above(count):
        return math.comb(59, 3) / math.comb(count, 3)

    assert tanks.probability_above(100.5) == close(above(100))
    assert tanks.probability_at_most(60) == close(1 - above(60))
    assert tanks.interval() == (60, next(count for count in range(60, 999) if above(count) <= 0.025))
    assert_allclose(tanks.density([59, 60, 60.5]), [0, 0.05, 0])


@pytest.mark.parametrize(
    ("centre", "spread"), [(0, 1), (-3e4, 0.01), (1.7e9, 30), (6e-34, 1e-36), (1e25, 1e22)]
)
def test_a_normal_posterior_is_found_at_any_place_and_scale(centre, spread):
    posterior = Posterior(lambda value: -(((value - centre) / spread) ** 2) / 2)
    assert (posterior.mean - centre) / spread == pytest.approx(0, abs=1e-6)
    assert posterior.std == close(spread, rel=1e-6)
    assert posterior.probability_above(centre + 20 * spread) == close(special.ndtr(-20), rel=1e-5)
    assert (posterior.quantile(0.975) - centre) / spread == close(special.ndtri(0.975), rel=1e-6)


def test_independent_data_and_a_gamma_prior():
    counts = [2, 0, 3, 2, 5]
    posterior = Posterior(
        lambda count, rate: count * math.log(rate) - rate - math.lgamma(count + 1),
        lambda rate: math.log(rate) - 3 * rate,
        data=counts,
        lower=0,
    )
    assert (posterior.mean, posterior.mode) == close((14 / 8, 13 / 8), rel=1e-7)
    assert posterior.evidence == close(3**2 * math.gamma(14) / 8**14 / math.prod(map(math.factorial, counts)))
    assert posterior.predictive(lambda rate: math.exp(-rate)) == close((8 / 9) ** 14)


def test_two_narrow_modes():
    posterior = Posterior(lambda t: np.logaddexp(-1e6 * (t + 2) ** 2, math.log(3) - 1e6 * (t - 50) ** 2))
    assert (posterior.mean, posterior.mode, posterior.probability_above(0)) == close((37, 50, 0.75))


def test_jumps():
    """The bound of a uniform distribution, with a prior that stops at 7.3."""
    posterior = Posterior(
        lambda x, bound: -math.log(bound) if x <= bound else -math.inf,
        lambda bound: 0 if bound < 7.3 else -math.inf,
        data=[1.1, 2.7],
        lower=0,
    )
    assert posterior.mode == close(2.7)
    assert posterior.mean == close(math.log(7.3 / 2.7) / (1 / 2.7 - 1 / 7.3))
    assert posterior.probability_at_most(2) == 0


def test_integers_need_not_be_smooth():
    posterior = Posterior(lambda n: 0 if n % 3 == 0 else -2, lower=-500, upper=3000, integer=True)
    values = np.arange(-500, 3001)
    assert posterior.mean == close(np.average(values, weights=np.where(values % 3, math.exp(-2), 1)))


def test_the_quantiles_of_a_die():
    die = Posterior(lambda _: 0, lower=1, upper=6, integer=True)
    assert [die.quantile(share) for share in (0.01, 1 / 6, 0.17, 0.5, 0.51, 5 / 6, 0.99)] == [
        1,
        1,
        2,
        3,
        4,
        5,
        6,
    ]
    assert (die.probability_above(6), die.probability_at_most(math.inf)) == (0, close(1))
    assert Posterior(lambda _: 0, lower=4, upper=4, integer=True).mean == 4
