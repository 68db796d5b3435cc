"""A quick sample of the generated claims. `tests/benchmarks/generated.py` runs as many as you like."""

from fractions import Fraction

import pytest

from derive import check
from tests.derive import generated
from tests.derive.generated.exercise import Redraw, confirm
from tests.derive.generated.formulas import holds, value


@pytest.mark.parametrize("subject", generated.SUBJECTS)
def test_none_is_judged_wrongly_and_nearly_all_are_decided(subject, no_search):
    sample = list(generated.claims(60 if subject == "probability" else 12, seed=0, subject=subject))
    verdicts = {claim: check(claim.text, claim.given, budget=60) for claim in sample}
    unchecked = {claim: verdict for claim, verdict in verdicts.items() if verdict.status == "unchecked"}
    assert [
        claim for claim in sample if claim not in unchecked and bool(verdicts[claim]) != claim.truth
    ] == []
    assert len(unchecked) <= round(0.05 * len(sample)), unchecked


def test_the_seed_settles_the_claims():
    first, again, other = (list(generated.claims(8, seed)) for seed in (1, 1, 2))
    assert first == again != other
    assert [claim.truth for claim in first] == [True, False] * 4


def test_a_formula_is_held_to_the_truth():
    truths = [({"x": 3}, 9), ({"x": 2}, 4)]
    assert confirm("f", "x^2", "2x", truths) == ("f = x^2", "f = 2x")
    with pytest.raises(AssertionError):
        confirm("f", "2x", "x", truths)
    with pytest.raises(Redraw):
        confirm("f", "x^2", "x x", truths)


def test_the_generators_read_formulas_as_people_do():
    assert value(r"-x^2 + \frac{1}{2} x/3 - |1 - x|", {"x": 3}, Fraction) == Fraction(-21, 2)
    assert value(r"\sin^2 x + \cos^2(x) + 3!", {"x": 1}) == pytest.approx(7)
    assert [holds(r"0 < x \le 1", {"x": x}) for x in (0, 1, 2)] == [False, True, False]
