from fractions import Fraction

import pytest
from sympy import MatrixSymbol

import derive
from derive.formulas.errata import Mismatch, errata

pytestmark = pytest.mark.xdist_group("course")


def test_eleven_printed_formulas_are_refuted_and_one_is_only_ambiguous():
    statuses = [each.printed.verify().status for each in errata()]
    assert statuses == ["refuted"] * 3 + ["proved"] + ["refuted"] * 8


def test_every_correction_is_proved_and_cites_a_formula():
    assert {each.right.verify().status for each in errata()} == {"proved"}
    assert {each.source for each in errata()} <= set(derive.names())


def test_a_counterexample_can_be_checked_by_hand():
    found = errata()[2].printed.verify().counterexample
    n, q = int(found["n"]), Fraction(found["q"])
    successes = sum(int(found[f"x[{i}]"]) for i in range(1, n + 1))
    assert float(Fraction(found.left)) == pytest.approx(successes / q**2 + (n - successes) / (1 - q) ** 2)
    assert Fraction(found.right) == successes / q**2 + (1 - successes) / (1 - q) ** 2


def test_shapes_that_agree_refute_nothing():
    A = MatrixSymbol("A", 2, 3)
    assert Mismatch("", {"A": A, "2A": 2 * A}).verify().status == "unchecked"
    assert Mismatch("", {"A": A, "A'": A.T}).verify().slip == "shape"


@pytest.mark.parametrize("place", [4, 5])
def test_a_counterexample_with_one_feature_has_no_other_number_of_features(place):
    assert "d" not in errata()[place].printed.verify().counterexample
