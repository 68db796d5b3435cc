import ast

import numpy as np
import pytest
from scipy import special

import derive
from derive.coding import layout


def function(name):
    exec(derive.formula(name).code(name="answer"), namespace := {})
    return namespace["answer"]


@pytest.mark.parametrize("name", derive.names())
def test_each_formula_of_the_course_has_code_that_passes_its_trial(name):
    *imports, definition = ast.parse(derive.formula(name).code()).body
    assert isinstance(definition, ast.FunctionDef)
    assert {getattr(each, "module", None) or each.names[0].name for each in imports} <= {"numpy", "scipy"}


def test_the_logistic_loss_at_huge_scores():
    Phi, y, beta = np.array([[1, 2.0], [1, -3]]), np.array([0, 0]), np.array([0, 500])
    assert function("logistic.loss")(Phi=Phi, y=y, beta=beta) == 1000
    np.testing.assert_allclose(
        function("logistic.gradient")(Phi=Phi, y=y, beta=beta), Phi.T @ special.expit(Phi @ beta)
    )


def test_code_that_disagrees_with_its_formula_is_not_given(monkeypatch):
    computing = layout._computing
    monkeypatch.setattr(
        layout,
        "_computing",
        lambda *each: (line.replace("return ", "return 1e-3 + ") for line in computing(*each)),
    )
    with pytest.raises(derive.Unsupported, match="does not agree"):
        derive.formula("bernoulli.mle").code(name="mistaken")


@pytest.mark.parametrize("name", ["lambda", "a b", "f():\n    pass\ndef g"])
def test_a_name_must_be_an_identifier(name):
    with pytest.raises(ValueError, match="name"):
        derive.formula("bernoulli.mle").code(name=name)
