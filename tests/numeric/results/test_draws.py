"""Draws are held to sums over a grid, to closed forms, and to simulation. No answer here comes from the package."""

import pickle
import tracemalloc

import numpy as np
import pytest
import sympy
from arviz_stats.base import array_stats
from numpy.testing import assert_allclose
from scipy import sparse, special, stats

import derive
import numeric
from numeric.bayes.sampling import running
from numeric.bayes.sampling.target import Target
from tests.numeric.reference import HOURS, PASSED, POISSON, PROBIT, QUESTIONS, sample, w, y, z

FOUR, HALVES = np.array([-2, -1, 1, 2]), np.array([0, 0, 1, 1])
ROWS, SIGNS = np.c_[np.ones(20), HOURS], 2 * np.array(PASSED) - 1
PRIOR = {"prior_sd": 3, "penalize_intercept": True}
BERNOULLI = sympy.exp(y * z) / (1 + sympy.exp(z))
CAUCHY = derive.Model(1 / (sympy.pi * (1 + (y - z) ** 2)))
CAUCHY_PRIOR = derive.Model(
    BERNOULLI, support={0, 1}, prior=1 / (sympy.pi * (1 + w**2)), penalize_intercept=True
)
CHANCE = sympy.Rational(1, 50) + sympy.Rational(24, 25) / (1 + sympy.exp(-z))
LAPSES = derive.Model(CHANCE**y * (1 - CHANCE) ** (1 - y), support={0, 1})


class Grid:
    """The posterior on an even grid. `log_joint` takes its points as rows."""

    def __init__(self, log_joint, *ranges):
        axes = [np.linspace(*each, {1: 40_000, 2: 240, 3: 50}[len(ranges)]) for each in ranges]
        self.points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(axes))
        logarithms = log_joint(self.points)
        self.weights = special.softmax(logarithms)
        self.log_evidence = special.logsumexp(logarithms) + sum(np.log(each[1] - each[0]) for each in axes)

    def assert_holds(self, draws, has_evidence=False):
        mean = self.weights @ self.points
        std = np.sqrt(self.weights @ (self.points - mean) ** 2)
        assert np.all(np.abs(draws.mean.ravel() - mean) < 4 * std / np.sqrt(draws.ess.ravel()))
        assert_allclose(draws.std.ravel(), std, rtol=0.1)
        shares = [
            self.weights @ (self.points < end.ravel()) for end in np.moveaxis(draws.interval(0.8), -1, 0)
        ]
        assert_allclose(shares, np.outer([0.1, 0.9], np.ones(len(mean))), atol=0.035)
        assert draws.r_hat.max() <= 1.01 and draws.ess.min() >= 1000 and draws.divergences == 0
        if has_evidence:
            assert abs(draws.log_evidence - self.log_evidence) < 4 * draws.log_evidence_error + 1e-3 < 0.3


def passes(points, offset=0.0, weights=1.0):
    return (special.log_expit(SIGNS * (points @ ROWS.T + offset)) * weights).sum(axis=1)


def normal(points, deviation=3, mean=0):
    return stats.norm.logpdf(points, mean, deviation).sum(axis=1)


@pytest.mark.parametrize("deviation", [1, 100, 1e6])
def test_separated_rows_under_any_width_of_prior(deviation):
    grid = Grid(
        lambda slopes: special.log_expit(slopes * abs(FOUR)).sum(axis=1) + normal(slopes, deviation),
        (-6 * deviation, 6 * deviation),
    )
    draws = numeric.fit_logistic(FOUR, HALVES, prior_sd=deviation, intercept=False).sample()
    grid.assert_holds(draws, has_evidence=True)
    expected = grid.weights @ special.expit(grid.points * [2, 0.01])
    assert_allclose(draws.predict_proba([2, 0.01])[:, 1], expected, atol=0.01)


def test_a_narrow_wedge_in_two_dimensions():
    x = np.array([1, 2, 3, 4.5, 5, 7])
    margins = np.c_[np.ones(6), x].T * np.sign(x - 4)
    draws = numeric.fit_logistic(x, x > 4, prior_sd=30, penalize_intercept=True).sample()
    grid = Grid(lambda at: special.log_expit(at @ margins).sum(axis=1) + normal(at, 30), (-160, 10), (-3, 50))
    grid.assert_holds(draws, has_evidence=True)
    assert_allclose(
        draws.predict_proba([3.5])[0, 1], grid.weights @ special.expit(grid.points @ [1, 3.5]), atol=0.03
    )


OFFSET, WEIGHTS = np.linspace(-1, 2, 20), np.resize([0, 0.5, 2, 1], 20)
TRIALS = np.array(QUESTIONS) + np.resize([1, 4, 2], 20)


def jeffreys(points):
    chances = special.expit(points @ ROWS.T)
    return np.linalg.slogdet(np.einsum("pi,ij,ik->pjk", chances * (1 - chances), ROWS, ROWS))[1] / 2


@pytest.mark.parametrize(
    ("fit", "log_joint", "has_evidence"),
    [
        (lambda: numeric.fit_logistic(HOURS, PASSED), passes, False),
        (
            lambda: numeric.fit_logistic(sparse.csr_array(ROWS[:, 1:]), PASSED, l2=1),
            lambda at: passes(at) + normal(at[:, 1:], 1),
            False,
        ),
        (
            lambda: numeric.fit_logistic(HOURS, PASSED, weights=WEIGHTS, offset=OFFSET, **PRIOR),
            lambda at: passes(at, OFFSET, WEIGHTS) + normal(at),
            True,
        ),
        (
            lambda: numeric.fit_logistic(HOURS, 1 - np.array(PASSED), positive=0, class_weight={0: 2, 1: 1}),
            lambda at: passes(at, weights=1 + np.array(PASSED)),
            False,
        ),
        (
            lambda: numeric.fit_logistic(HOURS, QUESTIONS, trials=TRIALS, **PRIOR),
            lambda at: (
                stats.binom.logpmf(QUESTIONS, TRIALS, special.expit(at @ ROWS.T)).sum(axis=1) + normal(at)
            ),
            True,
        ),
        (
            lambda: numeric.fit_logistic(
                HOURS, PASSED, prior_sd=[2, 0.5], prior_mean=[-5, 3], penalize_intercept=True
            ),
            lambda at: passes(at) + normal(at, [2, 0.5], [-5, 3]),
            True,
        ),
        (
            lambda: numeric.fit_logistic(HOURS, PASSED, prior="jeffreys"),
            lambda at: passes(at) + jeffreys(at),
            False,
        ),
        (
            lambda: numeric.fit_model(CAUCHY_PRIOR, HOURS, PASSED),
            lambda at: passes(at) + stats.cauchy.logpdf(at).sum(axis=1),
            True,
        ),
        (
            lambda: numeric.fit_model(PROBIT, HOURS, PASSED, **PRIOR),
            lambda at: special.log_ndtr(SIGNS * (at @ ROWS.T)).sum(axis=1) + normal(at),
            True,
        ),
        (
            lambda: numeric.fit_model(POISSON, HOURS[:6], QUESTIONS[:6], **PRIOR),
            lambda at: stats.poisson.logpmf(QUESTIONS[:6], np.exp(at @ ROWS[:6].T)).sum(axis=1) + normal(at),
            True,
        ),
    ],
    ids=[
        "flat",
        "sparse",
        "offset",
        "class weights",
        "trials",
        "own means",
        "Jeffreys",
        "Cauchy",
        "probit",
        "Poisson",
    ],
)
def test_each_option_is_honoured(fit, log_joint, has_evidence):
    draws = fit().sample()
    low, high = draws.chains.min(axis=(0, 1)), draws.chains.max(axis=(0, 1))
    Grid(log_joint, *zip(1.3 * low - 0.3 * high, 1.3 * high - 0.3 * low, strict=True)).assert_holds(
        draws, has_evidence
    )


def test_a_linear_gaussian_model_has_a_closed_form():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(30, 6)) * np.geomspace(0.01, 100, 6) + 5
    rows, outcomes = np.c_[np.ones(30), X], X[:, 3] + generator.normal(size=30)
    model = derive.Model(sympy.exp(-((y - z) ** 2) / 2) / sympy.sqrt(2 * sympy.pi))
    fit = numeric.fit_model(model, X, outcomes, **PRIOR)
    draws, covariance = fit.sample(), np.linalg.inv(rows.T @ rows + np.eye(7) / 9)
    whiten = np.linalg.inv(np.linalg.cholesky(covariance))
    assert_allclose(whiten @ (draws.mean - covariance @ rows.T @ outcomes), 0, atol=0.06)
    assert_allclose(whiten @ draws.covariance @ whiten.T, np.eye(7), atol=0.09)
    expected = stats.multivariate_normal(cov=np.eye(30) + 9 * rows @ rows.T).logpdf(outcomes)
    assert abs(draws.log_evidence - expected) < 4 * draws.log_evidence_error < 0.03
    assert fit.posterior().method == "laplace"
    with pytest.raises(ValueError, match="not a class"):
        draws.predict_proba(X)


THREE = np.array([0, 0, 1, 2, 2, 1])
SLOPED = np.array([-2, -1, 0.5, 1, 2, 1.5])
SHIFTS = np.arange(18).reshape(6, 3) % 4 / 2


def of_three(slopes):
    return special.log_softmax(SLOPED[:, None] * slopes[:, None] + SHIFTS, axis=2)[:, range(6), THREE].sum(
        axis=1
    )


def test_softmax_with_a_prior_on_every_class():
    fit = numeric.fit_softmax(SLOPED, THREE, prior_sd=3, prior_mean=1, intercept=False, offset=SHIFTS)
    grid, draws = Grid(lambda at: of_three(at) + normal(at, 3, 1), *[(-15, 15)] * 3), fit.sample()
    assert draws.chains.shape == (16, 250, 3, 1)
    mean = grid.weights @ grid.points
    assert_allclose(draws.mean[:, 0], mean, atol=0.15)
    assert_allclose(draws.covariance, np.cov(grid.points.T, aweights=grid.weights), atol=0.4)
    assert draws.log_evidence == pytest.approx(grid.log_evidence, abs=0.03)
    expected = grid.weights @ special.softmax(grid.points * 2 + [0, 1, 0], axis=1)
    assert_allclose(draws.predict_proba([2], offset=[[0, 1, 0]])[0], expected, atol=0.02)


def test_softmax_against_a_reference():
    draws = numeric.fit_softmax(
        SLOPED, THREE, prior_sd=3, intercept=False, offset=SHIFTS, reference=0
    ).sample()
    grid = Grid(lambda at: of_three(np.c_[0 * at[:, 0], at]) + normal(at), *[(-10, 15)] * 2)
    assert_allclose(draws.mean[:, 0], [0, *grid.weights @ grid.points], atol=0.1)
    assert draws.log_evidence == pytest.approx(grid.log_evidence, abs=0.03)
    assert not draws.chains[:, :, 0].any() and np.isfinite(draws.r_hat).all()


def test_unpenalised_intercepts_sum_to_0_under_a_models_own_prior_too():
    (k, K), scores, (X, labels) = (
        sympy.symbols("k K", integer=True),
        sympy.IndexedBase("z"),
        sample(0, 30, 1, 3),
    )
    density = sympy.exp(scores[y]) / sympy.Sum(sympy.exp(scores[k]), (k, 1, K))
    own = numeric.fit_model(derive.Model(density, prior=sympy.exp(-(w**2) / 2)), X + 3, labels).sample()
    usual = numeric.fit_softmax(X + 3, labels, l2=1).sample()
    for draws in (own, usual):
        assert_allclose(draws.chains[..., 0].sum(axis=2), 0, atol=1e-9)
    assert_allclose((own.mean - usual.mean) / usual.std, 0, atol=0.1)
    assert_allclose(own.std, usual.std, rtol=0.08)
    assert_allclose(own.fit.std_errors, usual.fit.std_errors)


def test_the_truth_has_an_even_rank_among_the_draws():
    """Simulation-based calibration, with the log-likelihood too: draws from the prior alone would pass without it."""
    generator, ranks = np.random.default_rng(0), []
    for seed in range(40):
        rows, truth = np.c_[np.ones(12), generator.normal(size=(12, 2))], 3 * generator.normal(size=3)
        successes = generator.binomial(2, special.expit(rows @ truth))
        if successes.sum() in (0, 24):  # no fit takes these; to select on the data biases no posterior
            continue
        draws = numeric.fit_logistic(rows[:, 1:], successes, trials=2, **PRIOR).sample(2000, seed)
        points = np.vstack([truth, draws.sample(500)])
        values = np.c_[points, stats.binom.logpmf(successes, 2, special.expit(points @ rows.T)).sum(axis=1)]
        ranks.append((values[1:] < values[0]).mean(axis=0))
    for each in (*np.transpose(ranks), np.abs(2 * np.array(ranks)[:, :3].ravel() - 1)):
        assert stats.kstest(each, "uniform").pvalue > 0.01


def test_separate_peaks_get_their_shares():
    outcomes = np.array([0, 0.3, -0.2, 0.1, 0.5, 40, 40.2, 39.9, 40.1, 41.5])
    fit = numeric.fit_model(CAUCHY, np.ones(10), outcomes, intercept=False, prior_sd=50)
    grid = Grid(lambda at: stats.cauchy.logpdf(outcomes - at).sum(axis=1) + normal(at, 50), (-30, 70))
    assert 0.1 < grid.weights @ (grid.points[:, 0] > 20) < 0.4
    grid.assert_holds(fit.posterior(), has_evidence=True)


@pytest.mark.parametrize("options", [{}, {"prior_sd": 3}])
def test_an_improper_posterior_is_refused_though_it_has_a_peak(options):
    fit = numeric.fit_model(LAPSES, HOURS, PASSED, **options)
    for method in (fit.sample, fit.posterior):
        with pytest.raises(ValueError, match=r"improper.*intercept"):
            method()


def test_a_tail_with_no_variance_is_named():
    with pytest.raises(numeric.ConvergenceError, match="tail along 'x0' is too heavy"):
        numeric.fit_model(CAUCHY_PRIOR, FOUR, HALVES).sample()


def test_twin_peaks_are_both_visited():
    draws = numeric.fit_model(derive.Model(sympy.exp(-((y - z**2) ** 2))), [1], [9], intercept=False).sample()
    assert np.mean(draws.chains > 0) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("options", [{"weights": np.full(20, 1e20)}, {"prior_sd": 1e-20, "prior_mean": 1}])
def test_a_shape_that_rounding_hides_is_refused(options):
    with pytest.raises(numeric.ConvergenceError, match="rounding"):
        numeric.fit_logistic(HOURS, PASSED, **options).sample()


def funnel():
    scores = sympy.IndexedBase("z")
    spread = sympy.exp(scores[2])
    model = derive.Model(
        sympy.exp(-(((y - scores[1]) / spread) ** 2) / 2) / spread / sympy.sqrt(2 * sympy.pi)
    )
    return numeric.fit_model(model, [1, 1], [0, 1e-3], intercept=False, prior_sd=4)


def test_chains_that_do_not_settle_in_a_funnel_raise(monkeypatch):
    monkeypatch.setattr(running, "_MOST_STEPS", 2000)
    with pytest.raises(numeric.ConvergenceError, match="within 2,000 steps"):
        funnel().sample(2000)


def test_divergent_paths_are_counted_and_never_accepted(monkeypatch):
    monkeypatch.setattr(running, "_MOST_STEPS", 1000)
    monkeypatch.setattr(running._Pace, "step", 0.9)  # far too long for this wall
    monkeypatch.setattr(running, "_LONGEST_PATH", 4)
    monkeypatch.setattr(Target, "seems_convex", False)
    with pytest.raises(numeric.ConvergenceError, match=r"\d+ of their paths diverged"):
        numeric.fit_logistic(FOUR, HALVES, prior_sd=1e4, intercept=False).sample(2000)


def test_chains_go_on_until_they_agree(monkeypatch):
    monkeypatch.setattr(running, "_PATH", 0.6)  # so that each draw is much like the last
    fit = numeric.fit_logistic(HOURS, PASSED)
    Grid(passes, (-20, 3), (-1, 8)).assert_holds(fit.sample())
    monkeypatch.setattr(running, "_MOST_STEPS", 300)
    with pytest.raises(numeric.ConvergenceError, match=r"disagree about .* \(R-hat is 1\.\d+, above"):
        fit.sample()


def test_the_diagnostics_are_arvizs():
    draws = numeric.fit_logistic(HOURS, PASSED).sample()
    assert_allclose(draws.ess, array_stats.ess(draws.chains, chain_axis=0, draw_axis=1))
    assert_allclose(draws.r_hat, array_stats.rhat(draws.chains, chain_axis=0, draw_axis=1))


def test_the_seed_and_the_count():
    fit = numeric.fit_logistic(HOURS, PASSED)
    first, again, other = fit.sample(), fit.sample(seed=0), fit.sample(10, seed=1)
    assert np.array_equal(first.chains, again.chains)
    assert (first.chains.shape, other.chains.shape) == ((16, 250, 2), (16, 125, 2))
    assert not np.isin(other.chains, first.chains).any()
    assert first.sample(5000).shape == (5000, 2) and np.isin(first.sample(9, seed=3), first.chains).all()


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"l1": 1}, {}, "kink"),
        ({"solver": numeric.Descent(3)}, {}, "stopped short"),
        ({}, {"draws": 0}, "draws must be a whole number"),
        ({}, {"draws": 1e12}, "too many"),
        ({}, {"seed": "a"}, "seed must be"),
        ({}, {"X": HOURS}, "needs both X and y"),
        ({}, {"X": HOURS, "y": PASSED[::-1]}, "not the data of the fit"),
    ],
)
def test_what_cannot_be_sampled_is_refused(options, arguments, message):
    with pytest.raises(ValueError, match=message):
        numeric.fit_logistic(HOURS, PASSED, **options).sample(**arguments)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_stored_fit_takes_its_data_again(classes, tmp_path):
    X, labels = sample(rows=20, columns=1, classes=classes)
    fit = (numeric.fit_logistic if classes == 2 else numeric.fit_softmax)(
        X, labels, weights=1 + WEIGHTS, **PRIOR
    )
    fit.save(tmp_path / "fit.json")
    expected = fit.sample()
    for stored in (numeric.load_fit(tmp_path / "fit.json"), pickle.loads(pickle.dumps(fit))):
        draws = stored.sample(X=X, y=labels, weights=1 + WEIGHTS)
        assert_allclose((draws.mean - expected.mean) / expected.std, 0, atol=0.1)
        assert draws.log_evidence == pytest.approx(expected.log_evidence, abs=0.05)
        with pytest.raises(ValueError, match="needs both X and y"):
            stored.sample()


def test_draws_can_be_pickled():
    proper, flat = (numeric.fit_logistic(HOURS, PASSED, **each).sample() for each in (PRIOR, {}))
    proper_again, flat_again = pickle.loads(pickle.dumps([proper, flat]))
    assert proper_again.summary() == proper.summary() and "Log evidence" in proper.summary()
    assert np.array_equal(flat_again.predict_proba(HOURS), flat.predict_proba(HOURS))
    with pytest.raises(ValueError, match="needs a prior"):
        _ = flat_again.log_evidence


def test_the_summary_names_its_terms_as_text():
    draws = numeric.fit_logistic({"<b>": HOURS}, PASSED).sample()
    assert list(draws.summary().columns) == ["mean", "std", "lower", "upper", "ess", "r_hat"]
    assert "&lt;b&gt;" in draws._repr_html_() and "flat prior" in draws.summary()


def test_memory_follows_neither_the_moves_nor_the_rows_times_the_draws():
    X, labels = sample(rows=1000)
    fit = numeric.fit_logistic(X, labels)
    fit.sample()  # for its imports
    tracemalloc.start()
    fit.sample().predict_proba(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * 4000 * 8 / 5


def test_a_long_tail_gets_its_share():
    draws = numeric.fit_logistic(np.ones(20), [1] + [0] * 19, intercept=False).sample(40_000)
    shares = np.array([0.025, 0.005, 0.001])
    found = [np.mean(draws.chains < end) for end in special.logit(stats.beta(1, 19).ppf(shares))]
    assert np.all(np.abs(found - shares) < 8 * np.sqrt(shares / 40_000))
    assert draws.std[0] == pytest.approx(np.sqrt(special.polygamma(1, [1, 19]).sum()), rel=0.02)


def test_a_heavy_tail_along_the_reference_level_is_found():
    fit = numeric.fit_model(CAUCHY, {"g": ["a", *"bcde" * 10]}, np.random.default_rng(0).standard_cauchy(41))
    with pytest.raises(numeric.ConvergenceError, match="too heavy"):
        fit.sample()


def test_no_draw_has_a_score_that_the_model_forbids():
    rate = derive.Model(z**y * sympy.exp(-z) / sympy.factorial(y), support=sympy.Naturals0)
    x, counts = np.array([0, 1, 1, 1, 1, 2, 2, 2]), np.array([0, 3, 4, 5, 3, 4, 5, 3])

    def log_joint(points):
        rates = points @ np.c_[np.ones(8), x].T
        return np.nan_to_num(stats.poisson.logpmf(counts, rates).sum(axis=1), nan=-np.inf) + normal(points)

    draws = numeric.fit_model(rate, x, counts, **PRIOR).sample()
    Grid(log_joint, (0.0167, 8), (-3, 5)).assert_holds(draws, has_evidence=True)
    with pytest.raises(numeric.ConvergenceError, match="does not allow"):
        numeric.fit_model(rate, x, [0, 1, 1, 1, 1, 9, 9, 9], **PRIOR)


def test_a_wall_in_a_loss_that_only_seems_convex():
    chance = 1 - sympy.exp(-sympy.exp(z))
    model, x = derive.Model(chance**y * (1 - chance) ** (1 - y), support={0, 1}), np.linspace(-2, 2, 20)

    def log_joint(points):
        hazards = np.exp(np.clip(points @ np.c_[np.ones(20), x].T, -30, 30))
        return np.where(x > 0, np.log(-np.expm1(-hazards)), -hazards).sum(axis=1) + normal(points, 10)

    draws = numeric.fit_model(model, x, x > 0, prior_sd=10, penalize_intercept=True).sample()
    Grid(log_joint, (-12, 10), (0, 55)).assert_holds(draws, has_evidence=True)


def test_a_far_plateau_gets_its_share():
    generator, axis = np.random.default_rng(0), np.sinh(np.linspace(-6, 6, 200))
    x = generator.normal(size=30)
    signs = np.where(generator.random(30) < special.expit(2 * x), 1, -1)
    points = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    chances = 0.02 + 0.96 * special.expit(points @ np.c_[np.ones(30), x].T * signs)
    areas = np.outer(np.gradient(axis), np.gradient(axis)).ravel()
    weights = special.softmax(np.log(chances).sum(axis=1) + normal(points, 50) + np.log(areas))
    draws = numeric.fit_model(LAPSES, x, signs > 0, prior_sd=50, penalize_intercept=True).sample()
    assert np.mean(draws.chains[..., 1] > 20) == pytest.approx(weights @ (points[:, 1] > 20), rel=0.55)
