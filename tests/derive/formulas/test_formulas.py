import pytest
import sympy
from sympy import IndexedBase, Rational, exp, log, symbols

import derive
from derive.algebra import write_out

NAMES = {
    "bayes": "rule total_probability screening models batch posterior evidence prior_predictive "
    "posterior_predictive",
    "beta": "posterior evidence predictive map",
    "map": "objective loss gradient update",
    "mle": "objective flat_prior",
    "bernoulli": "likelihood loss gradient mle hessian fisher asymptotic",
    "logistic": "probability location_scale log_odds limits decision cross_entropy loss log_derivatives "
    "gradient hessian convex descent_step newton_step sigmoid_derivative reweighted gaussian_prior",
    "poisson": "posterior evidence predictive",
    "exponential": "posterior",
    "normal": "mean_posterior variance_posterior",
    "dirichlet": "posterior",
    "linear": "least_squares ridge posterior",
    "laplace": "posterior evidence",
    "softmax": "probability normalised shift reference binary loss one_hot_loss jacobian gradient hessian boundary",
    "prior": "gaussian gaussian_gradient laplace",
    "lasso": "objective optimality soft_threshold lambda_max",
    "firth": "penalty penalty_gradient",
}
STATEMENTS = {
    "bayes.rule": r"P(H \mid E) = \frac{P(E \mid H) P(H)}{P(E)}",
    "bernoulli.mle": r"\hat{q} = \frac{S}{n} \qquad (0 < S < n)",
    "bernoulli.hessian": r"\frac{S}{q^{2}} + \frac{n - S}{(1 - q)^{2}} > 0",
    "bernoulli.fisher": r"I(q) = \frac{1}{q (1 - q)}",
    "beta.posterior": r"\mathrm{Beta}(q \mid a + S, b + n - S)",
    "beta.predictive": r"\frac{a + S}{a + b + n}",
    "beta.map": r"\frac{a + S - 1}{a + b + n - 2}",
    "logistic.gradient": r"\sum_{i=1}^{n} (p_{i} - y_{i}) \boldsymbol{\phi}_{i}",
    "logistic.hessian": r"\sum_{i=1}^{n} p_{i} (1 - p_{i}) \boldsymbol{\phi}_{i} \boldsymbol{\phi}_{i}^\top",
    "logistic.newton_step": r"\boldsymbol{\beta} - H^{-1} \nabla J",
    "softmax.jacobian": r"P_{k} (\delta_{kr} - P_{r})",
    "softmax.gradient": r"\sum_{i=1}^{n} (P_{ir} - \mathbf{1}[y_{i} = r]) \boldsymbol{\phi}_{i}",
    "prior.gaussian": r"\frac{\lVert W \rVert_F^2}{2 \lambda^{2}} + K (d + 1) \ln(\sqrt{2 \pi} \lambda)",
    "map.update": r"\left( 1 - \frac{\eta}{\lambda^{2}} \right) \mathbf{w}_{r} - \eta \sum",
    "prior.laplace": r"\lambda \sum_{j=1}^{d} |\beta_{j}|",
}


def test_the_course_has_its_74_names():
    assert sorted(derive.names()) == sorted(
        f"{topic}.{each}" for topic in NAMES for each in NAMES[topic].split()
    )
    assert len(derive.names()) == 74


@pytest.mark.xdist_group("course")
@pytest.mark.parametrize("name", derive.names())
def test_a_formula_is_proved_in_a_teacher_s_number_of_steps(name):
    formula = derive.formula(name)
    assert formula.verify().status == "proved"
    assert 2 <= len(formula.steps) <= 13
    assert all(step.reason.endswith(".") and "{}" not in step.reason for step in formula.steps)
    assert isinstance(formula.expr, sympy.Basic)
    assert formula is derive.formula(name)
    assert formula.latex() in formula._repr_markdown_()


@pytest.mark.parametrize(("name", "latex"), STATEMENTS.items())
def test_a_statement_is_written_as_a_teacher_writes_it(name, latex):
    assert latex in derive.formula(name).latex()


def test_the_expression_is_plain_sympy_at_symbolic_sizes():
    n, d, j = symbols("n d j", integer=True)
    beta, phi = IndexedBase("beta", real=True), IndexedBase("phi", real=True)
    found = write_out(derive.formula("logistic.gradient").expr, {n: 2, d: 1, j: 1})
    (y,) = {entry.base for entry in found.atoms(sympy.Indexed)} - {beta, phi}
    scores = {row: beta[0] * phi[row, 0] + beta[1] * phi[row, 1] for row in (1, 2)}
    loss = sum(log(1 + exp(score)) - y[row] * score for row, score in scores.items())
    point = {
        entry: Rational(place, 7) for place, entry in enumerate(sorted(loss.atoms(sympy.Indexed), key=str))
    }
    assert abs((found - loss.diff(beta[1])).subs(point).evalf(30)) < 1e-25


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(KeyError, match=r"did you mean softmax\.gradient"):
        derive.formula("softmax.gradiant")
