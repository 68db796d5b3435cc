import io

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import numeric
from numeric import plots
from tests.numeric.reference import HOURS, PASSED, POISSON, QUESTIONS, classifier, gradient, sample


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture(scope="module")
def hours():
    return numeric.fit_logistic(HOURS, PASSED)


def line(ax, label):
    (found,) = [each for each in ax.lines if each.get_label() == label]
    return found.get_xydata().T


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def contours(ax):
    """The points of each line that is drawn at the level 0."""
    sets = [each for each in ax.collections if isinstance(each, ContourSet) and list(each.levels) == [0]]
    return [np.concatenate(each.allsegs[0]) for each in sets]


def test_sigmoids(ax):
    assert plots.sigmoids([(0, 1), (2, 0.5)], ax=ax) is ax
    x, p = line(ax, "μ = 2, s = 0.5")
    assert_allclose(p, special.expit((x - 2) / 0.5))


def test_without_an_axis_a_new_figure_is_made(hours):
    pyplot.switch_backend("agg")
    ax = plots.loss_history(hours)
    assert ax.figure is pyplot.gcf()
    assert_array_equal(ax.lines[0].get_ydata(), hours.history)
    pyplot.close(ax.figure)


def test_fitted_curve(ax, hours):
    plots.fitted_curve(hours, HOURS, PASSED, ax=ax)
    assert_array_equal(line(ax, "observed"), [HOURS, PASSED])
    x, p = line(ax, "best fit")
    assert_allclose(p, special.expit(hours.intercept + hours.coef * x))
    assert line(ax, "posterior average")[1, -1] < p[-1]


@pytest.mark.parametrize("l2", [0, 3])
def test_each_zero_contour_is_where_its_derivative_vanishes(ax, l2):
    plots.zero_contours(numeric.fit_logistic(HOURS, PASSED, l2=l2), HOURS, PASSED, ax=ax)
    assert len(contours(ax)) == 2
    for place, points in enumerate(contours(ax)):
        slopes = np.array([gradient(np.c_[HOURS], PASSED, each[None])[0] + each * [0, l2] for each in points])
        assert np.abs(slopes[:, place]).max() < 0.05 < np.abs(slopes[:, 1 - place]).max() / 5


def test_zero_contours_of_a_model_of_counts_pass_through_its_fit(ax):
    fit = numeric.fit_model(POISSON, HOURS, QUESTIONS)
    plots.zero_contours(fit, HOURS, QUESTIONS, ax=ax)
    assert [
        np.abs(points - [fit.intercept, *fit.coef]).max(axis=1).min() < 1e-6 for points in contours(ax)
    ] == [True] * 2


@pytest.mark.parametrize("classes", [2, 3])
def test_boundaries_lie_where_two_classes_tie(ax, classes):
    X, y = sample(1, columns=2, classes=classes)
    fit = classifier(classes)(X, y)
    plots.boundaries(fit, X, y, class_names={1: "one"}, ax=ax)
    assert_array_equal(line(ax, "one").T, X[y == 1])
    chances = np.sort(fit.predict_proba(np.concatenate(contours(ax))))
    assert_allclose(chances[:, -1], chances[:, -2], atol=2e-3)


def test_sorted_scores(ax, hours):
    plots.sorted_scores(hours, HOURS[::-1], PASSED[::-1], ax=ax)
    ranks, scores = line(ax, "1")
    assert_allclose(scores, hours.scores(np.compress(PASSED, HOURS)))
    assert ranks[-6:].tolist() == [15, 16, 17, 18, 19, 20]


def test_probability_against_score(ax, hours):
    plots.probability_against_score(hours, HOURS, PASSED, ax=ax)
    scores, chances = line(ax, "0")
    assert len(scores) == 10
    assert_allclose(chances, special.expit(scores))


def test_the_lasso_path_names_features_as_they_enter(ax, athletes, measurements):
    path = numeric.lasso_path(numeric.standardize(measurements), athletes["sex"], [1, 70, 20])
    plots.lasso_path(path, ax=ax)
    assert legend(ax)[:3] == ["lbm", "hg", "pcBfat"]
    assert_array_equal(line(ax, "lbm"), [[70, 20, 1], path.coefs[[1, 2, 0], path.features.index("lbm")]])


def test_a_path_of_many_classes_and_features(ax):
    path = numeric.lasso_path(*sample(rows=200, columns=14, classes=3), [0, 0.1, 10])
    plots.lasso_path(path, ax=ax)
    assert (len(legend(ax)), len(ax.lines), ax.get_xlim()[0]) == (12, 1 + 3 * 14, 0)


def test_validation_error(ax):
    choice = numeric.choose_penalty(*sample(), values=[0.5, 30, 2])
    plots.validation_error(choice, ax=ax)
    assert_array_equal(ax.lines[0].get_ydata(), choice.errors[[0, 2, 1]])
    assert line(ax, f"chosen: λ = {choice.best:g}")[0, 0] == choice.best


def test_beliefs(ax):
    plots.beliefs(numeric.Beliefs({"fair": {0: 0.5, 1: 0.5}, "two heads": {1: 1}}), [1, 1, 0], ax=ax)
    assert_allclose(line(ax, "two heads"), [[0, 1, 2, 3], [1 / 2, 2 / 3, 4 / 5, 0]])


def test_a_posterior_with_a_far_mark(ax):
    plots.posterior(numeric.BetaPosterior(251_527, 241_945), mark=0.5, ax=ax)
    x, density = ax.lines[0].get_data()
    assert_allclose(density, stats.beta(251_528, 241_946).pdf(x), rtol=1e-6)
    assert legend(ax) == ["95% credible interval", "P(θ ≤ 0.5) = 1.15 × 10⁻⁴²"]


def test_an_integer_posterior_is_drawn_at_integers(ax):
    plots.posterior(numeric.Posterior(lambda _: 0, lower=1, upper=4, integer=True), ax=ax)
    assert_allclose(ax.lines[0].get_data(), [[1, 2, 3, 4], [0.25] * 4])


def test_bernstein_von_mises(ax):
    plots.bernstein_von_mises([0, 0, 0, 1] * 5, [(2, 3)], ax=ax)
    counts, distances = line(ax, "prior Beta(2, 3)")
    assert (counts[0], counts[-1]) == (4, 20)
    assert distances[-1] == numeric.BetaPosterior(5, 15, 2, 3).distance_to_normal()


def test_french_labels_have_decimal_commas(ax):
    plots.sigmoids([(0, 0.5)], ax=ax, language="fr")
    ax.figure.draw_without_rendering()
    assert "0,2" in [label.get_text() for label in ax.get_yticklabels()]
    assert "0,5" in legend(ax)[0]


def test_names_are_not_read_as_maths(ax):
    X, labels = {r"from $\nonsense to $": HOURS}, [["a", "$^$"][each] for each in PASSED]
    plots.fitted_curve(numeric.fit_logistic(X, labels), X, labels, class_names={"a": "$_$"}, ax=ax)
    picture = io.StringIO()
    with pyplot.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture, format="svg")
    assert r">from $\nonsense to $<" in picture.getvalue()


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda fit: plots.boundaries(fit, HOURS, PASSED), "on 2 of the columns, not on 1"),
        (lambda fit: plots.sorted_scores(fit, HOURS, ["a"] * 20), "class 'a', but the classes are 0 and 1"),
        (lambda fit: plots.sorted_scores(fit, HOURS, PASSED[1:]), "20 rows but y has 19"),
        (lambda _: plots.sorted_scores(numeric.fit_softmax(HOURS, PASSED), HOURS, PASSED), "one score"),
        (lambda _: plots.zero_contours(numeric.fit_logistic(*sample()), *sample()), "two coefficients"),
        (lambda _: plots.zero_contours(numeric.fit_logistic(HOURS, PASSED, l1=1), HOURS, PASSED), "kink"),
        (lambda fit: plots.lasso_path(fit), "LassoPath, not Fit"),
        (lambda fit: plots.loss_history(fit, language="de"), "unknown language"),
        (lambda _: plots.loss_history({}), "empty"),
        (lambda _: plots.sigmoids([(0, 0)]), "width"),
        (lambda _: plots.bernstein_von_mises([1, 1]), "one failure"),
    ],
)
def test_what_cannot_be_drawn_is_refused_before_a_figure_opens(hours, draw, message):
    with pytest.raises((ValueError, TypeError), match=message):
        draw(hours)
    assert not pyplot.get_fignums()


def test_coefficients_are_drawn_per_standard_deviation(ax, hours):
    plots.coefficients(hours, HOURS, ax=ax, language="fr")
    table = hours.summary().columns
    assert_allclose(ax.lines[-1].get_xdata(), hours.coef * np.std(HOURS))
    ends = ax.collections[0].get_segments()[0][:, 0]
    assert_allclose(ends, np.array([table["lower"][1], table["upper"][1]]) * np.std(HOURS))


def test_many_features_and_classes_are_cut_to_twenty(ax):
    X, y = np.random.default_rng(0).normal(size=(88, 23)), np.arange(88) % 22
    fit = numeric.fit_softmax(X, y, l2=5)
    plots.coefficients(fit, X, ax=ax)
    largest = np.abs(fit.coef * X.std(axis=0)).max(axis=0).argmax()
    assert ax.images[0].get_array().shape == (20, 20)
    assert (ax.get_ylabel(), ax.get_yticklabels()[0].get_text()) == ("feature (20 of 23)", f"x{largest}")


def test_confusion(ax, hours):
    plots.confusion(hours, [0, 0, 0, 9], [0, 1, 1, 1], ax=ax, language="fr")
    assert {text.get_position(): text.get_text() for text in ax.texts} == {
        (0, 0): "1",
        (0, 1): "2",
        (1, 1): "1",
    }


def test_the_curve_of_a_loaded_fit_has_no_posterior_average(ax, hours, tmp_path):
    hours.save(tmp_path / "fit.json")
    plots.fitted_curve(numeric.load_fit(tmp_path / "fit.json"), HOURS, PASSED, ax=ax)
    assert legend(ax) == ["observed", "best fit", "95% interval"]


def test_the_band_is_the_interval_of_the_modelled_class(ax):
    fit = numeric.fit_logistic({"x": HOURS}, PASSED, positive=0, offset=QUESTIONS, interactions=["x:x"])
    plots.fitted_curve(fit, {"x": HOURS}, PASSED, level=0.8, offset=QUESTIONS, ax=ax)
    x, p = line(ax, "best fit, at the mean offset")
    scores = fit.intercept + fit.coef[0] * x + fit.coef[1] * x**2 + np.mean(QUESTIONS)
    assert_allclose(p, special.expit(scores))
    assert_array_equal(line(ax, "observed")[1], 1 - np.array(PASSED))
    outline = ax.collections[0].get_paths()[0].vertices
    ends = np.unique(outline[outline[:, 0] == x[99], 1])
    assert_allclose(ends, fit.predict_interval([x[99]], 0.8, np.mean(QUESTIONS))[0])


@pytest.mark.parametrize("language", ["en", "fr"])
def test_calibration_is_scikit_learns(ax, language):
    from sklearn.calibration import calibration_curve

    X, y = sample()
    fit = numeric.fit_logistic(X, y, class_weight={0: 3})
    plots.calibration(fit, X, y, bins=4, ax=ax, language=language)
    observed, predicted = calibration_curve(y, fit.predict_proba(X)[:, 1], n_bins=4, strategy="quantile")
    assert_allclose(line(ax, "1"), [predicted, observed])
    ends = np.array(ax.collections[0].get_segments())[..., 1]
    assert_allclose(
        ends, stats.beta(20 * observed[:, None] + 0.5, 20.5 - 20 * observed[:, None]).ppf([0.025, 0.975])
    )


def test_counts_are_drawn_as_proportions(ax):
    rows, trials = ([0, 1, 2, 3], [1, 0, 4, 9]), [10, 0, 8, 10]
    fit = numeric.fit_logistic(*rows, trials=trials)
    plots.calibration(fit, *rows, trials=trials, ax=ax)
    assert_allclose(line(ax, "success")[1], [0.1, 0.5, 0.9])
    plots.fitted_curve(fit, *rows, trials=trials, ax=ax)
    assert_allclose(line(ax, "observed")[1], [0.1, np.nan, 0.5, 0.9])


@pytest.mark.parametrize("language", ["en", "fr"])
def test_draws_beside_laplaces_ellipse(ax, hours, language):
    draws = hours.sample()
    plots.posterior_draws(draws, level=0.9, ax=ax, language=language)
    cloud, ellipse, mode, mean = (each.get_xydata() for each in ax.lines)
    laplace = hours.posterior("laplace")
    gaps = ellipse - laplace.mean
    assert_allclose(np.sum(gaps @ np.linalg.inv(laplace.covariance) * gaps, axis=1), -2 * np.log(0.1))
    assert np.isin(cloud, draws.chains).all()
    assert_allclose([mode[0], mean[0]], [laplace.mean, draws.mean])


def test_draws_of_one_coefficient_of_a_softmax_fit(ax):
    fit = numeric.fit_softmax(*sample(rows=30, classes=3), l2=1)
    plots.posterior_draws(draws := fit.sample(), [(2, "x1")], ax=ax)
    x, density = line(ax, "Laplace’s approximation")
    assert_allclose(density, stats.norm.pdf(x, fit.coef[2, 1], fit.std_errors[2, 2]))
    with pytest.raises(ValueError, match=r"no term 'x1': .* among \('0', '\(intercept\)'\)"):
        plots.posterior_draws(draws, ["x1"], ax=ax)


def test_the_curve_averages_over_the_exact_posterior(ax):
    fit = numeric.fit_logistic([-2, -1, 1, 2], [0, 0, 1, 1], prior_sd=100, intercept=False)
    plots.fitted_curve(fit, [-2, -1, 1, 2], [0, 0, 1, 1], ax=ax)
    assert line(ax, "posterior average")[1, -1] > 0.99
    x, ends = ax.collections[0].get_paths()[0].vertices.T
    assert ends[x > 2].min() > 0.99 and "95% credible interval" in legend(ax)
