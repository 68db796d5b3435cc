"""A hint is a formula that a teacher would write, or is absent."""

import pytest

from derive import check
from derive.checking.slips import effort
from derive.checking.slips.edits import Written
from derive.checking.slips.tidying import tidied
from derive.reading.syntax import parse

UNIT = [r"0 < \theta < 1"]


@pytest.mark.parametrize(
    ("claim", "given", "right"),
    [
        ("(a+b)^2 = a^2+b^2", [], "a^2+b^2 + 2 a b"),
        ("(x+1)^2 = x^2+1", [], "x^2 + 2 x + 1"),
        (
            r"f(\theta) \propto (1-\theta)^{k}",
            [*UNIT, r"f(\theta) := 2 (1-\theta)^{n-k}"],
            r"(1-\theta)^{n - k}",
        ),
        (r"\int_0^1 x^2 dx = 0.5", [], r"\frac{1}{3}"),
        (r"\lim_{h \to 0} \frac{\sqrt{1+h} - 1}{h} = 1", [], r"\frac{1}{2}"),
        (r"P(X = 1) = 50\%", [r"X \sim \mathrm{Bin}(2, 0.1)"], r"18\%"),
        (r"\frac{d}{dx} (a^2 x) = a", [], "a^{2}"),
    ],
)
def test_the_answer_is_mended(claim, given, right):
    assert check(claim, given, budget=120).hint.endswith(" " + right)


def test_a_letter_is_rescaled_wherever_it_stands():
    claim = r"\max(x, c/2) = \begin{cases} x & x > c \\ c & x \le c \end{cases}"
    assert check(claim, budget=120).hint.count(r"\frac{c}{2}") == 3


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        (r"\sqrt{a^2 + b^2} = \sqrt{a^2} + \sqrt{b^2}", []),
        (r"P(A \mid B) \ge P(A)", []),
        ("E[X] = 3", [r"X \sim \mathrm{Poisson}(\lambda)"]),
    ],
)
def test_the_question_is_not_bent_to_the_answer(claim, given):
    verdict = check(claim, given, budget=120)
    assert (verdict.status, verdict.hint) == ("refuted", None)


@pytest.mark.parametrize(
    ("rough", "neat"),
    [
        (r"\frac{5}{2 \cdot 16}", r"\frac{5}{32}"),
        ("n + k - k - 1 - 1", "n - 2"),
        (r"-\frac{-a}{b}", r"\frac{a}{b}"),
        (r"\frac{\frac{a b}{c}}{b c}", r"\frac{a}{c^{2}}"),
        (r"1 \cdot x^{1}", "x"),
        (r"\frac{(a - b)}{2}", r"\frac{a - b}{2}"),
        (r"A B A + (1 - p) p", r"A B A + (1 - p) p"),
    ],
)
def test_tidying(rough, neat):
    assert tidied(Written(rough, parse), "").text == neat


def test_the_search_ends_by_a_count(monkeypatch):
    monkeypatch.setattr(effort, "TRIES", 1)
    verdict = check("(a+b)^2 = a^2+b^2", budget=120)
    assert (verdict.status, verdict.hint) == ("refuted", None)
