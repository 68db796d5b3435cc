"""No result is better than a wrong one."""

import pytest

import derive
from derive.algebra.operators import BadQuestion
from derive.blackboard.derivation import Derivation

ROWS = r"X \in \mathbb{R}^{n \times d}"


def test_what_has_no_closed_form_shows_the_last_line():
    with pytest.raises(derive.Unsupported, match=r"(?s)closed form.*last line reached.*ψ\(a\)"):
        derive.find("mle", r"x_i \sim \mathrm{Gamma}(a, 1)", of="a")


@pytest.mark.parametrize(
    ("goal", "of", "given"),
    [
        (r"\arg\min_x -x^2", (), []),
        (r"\arg\min_x x^3 - x", (), []),
        (r"\arg\min_w w^\top A w - b^\top w", (), [r"A \in \mathbb{R}^{d \times d}"]),
        (r"\arg\min_w \|Xw - y\|^2", (), [ROWS, "w_j > 0"]),
        (r"\int_0^\infty \frac{1}{x} dx", (), []),
        ("mle", ["a", "b"], [r"x_i \sim N(a, 1)", r"y_i \sim N(b, 1)", "a < b"]),
        ("posterior", "t", [r"x_i \sim \mathrm{Poisson}(t)", r"t \sim \mathrm{Beta}(a, b)"]),
    ],
)
def test_a_stationary_point_or_a_kernel_that_is_not_the_answer_is_refused(goal, of, given):
    with pytest.raises(derive.Unsupported):
        derive.find(goal, given, of=of)


@pytest.mark.parametrize(
    ("goal", "of", "given"),
    [
        ("posterior", (), [r"x_i \sim N(m, 1)"]),
        ("posterior", "m", [r"x_i \sim N(m, 1)"]),
        ("mle", "q", [r"x_i \sim N(m, 1)"]),
        ("mle", "m", [r"x_i \sim N(m, 1)", r"x_i \sim N(m, 2)"]),
        (r"\frac{d}{dx", (), []),
    ],
)
def test_a_bad_question(goal, of, given):
    with pytest.raises(BadQuestion):
        derive.find(goal, given, of=of)


def test_a_result_that_fails_verification_is_not_returned(monkeypatch):
    becomes = Derivation.becomes
    monkeypatch.setattr(
        Derivation, "becomes", lambda self, value, *rest, **named: becomes(self, 2 * value, *rest, **named)
    )
    with pytest.raises(derive.Unsupported, match="could not be verified"):
        derive.find(r"\frac{d}{dx} x^3 e^x")


def test_the_budget():
    with pytest.raises(derive.Unsupported, match="within its budget"):
        derive.find("predictive", [r"x_i \sim N(\mu, u)", r"\mu \sim N(q, t)"], of=r"\mu", budget=1e-3)
