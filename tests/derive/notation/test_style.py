import re

import pytest

import derive
from derive.notation import as_text, breaking

GRADIENT = derive.formula("logistic.gradient")


def test_a_letter_is_replaced_in_every_step():
    written = GRADIENT.written({r"\beta": r"\theta"})
    assert written.latex() == GRADIENT.latex().replace(r"\beta", r"\theta")
    assert not any(r"\beta" in step.latex() + step.reason for step in written.steps)


def test_two_names_may_swap_letters_but_not_share_one():
    assert "(yᵢ − pᵢ)" in as_text(GRADIENT.latex({"p": "y", "y": "p"}))
    with pytest.raises(ValueError, match="would both be written"):
        GRADIENT.latex({"p": "y"})


def test_the_matrix_form_of_the_course():
    assert as_text(GRADIENT.latex(form="matrix")) == "∇ᵦ J = Φᵀ(p − y)"
    with pytest.raises(ValueError, match="form"):
        GRADIENT.latex(form="tensor")


@pytest.mark.parametrize(
    "loss",
    [
        r"\sum_{i=1}^n (y_i - \mathbf{w}^\top \mathbf{x}_i)^2",
        r"\|X\mathbf{w} - \mathbf{y}\|^2 + \lambda \|\mathbf{w}\|^2",
    ],
)
def test_the_checker_proves_a_matrix_form_as_it_is_printed(loss):
    given = [r"X \in \mathbb{R}^{n \times d}", f"J := {loss}"]
    printed = derive.find(r"\nabla_{\mathbf{w}} J", given).latex(form="matrix")
    assert r"\sum" not in printed
    assert derive.check(printed, given=given).status == "proved"


def test_a_long_line_breaks_and_loses_nothing():
    line = r"\left(" + " + ".join(rf"\frac{{a_{{{k}}}}}{{b}} x^{{{k}}}" for k in range(30)) + r"\right)^2"
    rows = breaking.broken(line, room := breaking.width(line) / 4)
    assert len(rows) >= 4
    assert all(breaking.width(row) <= 1.1 * room for row in rows)
    assert all(row.count(r"\left") == row.count(r"\right") for row in rows)
    assert re.findall(r"\d+", "".join(rows)) == re.findall(r"\d+", line)
