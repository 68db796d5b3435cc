"""No text makes `check` crash, run long or give two answers."""

import gc
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derive import check
from derive.checking.budget import Budget, OutOfTime

ROOT = Path(__file__).parents[3]
CLAIMS = [
    json.loads(line)
    for line in (Path(__file__).parents[1] / "claims" / "course_notes.jsonl").read_text().splitlines()
]
# This one keeps a quadrature inside a quadrature busy for minutes.
ENDLESS = r"\int_0^1 \int_0^1 \int_0^1 \sin(x y z + t) \, dx \, dy \, dz = t"


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("x + " * 5001 + "x = x", "longer than 20,000 characters"),
        ("(" * 101 + "x" + ")" * 101 + " = x", "more than 100 levels"),
        (r"\sqrt{" * 101 + "x" + "}" * 101 + " = x", "more than 100 levels"),
        (r"\sqrt" * 101 + " x = x", "more than 100 levels"),
        ("9^{9^{9^9}} = 1", "too large"),
        ("(10^{9})! = 1", "too large"),
        (r"\sum_{i=1}^{10^{12}} \frac{1}{i} = 1", "too long"),
        (r"\frac{a}{b = c", "column 9"),
        (r"a + \foo = c", "column 5"),
        ("a + = c", "column 5"),
        ("", "no formula"),
        ("x + 1", "not a claim"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_say_why(claim, reason):
    verdict = check(claim)
    assert verdict.status == "unchecked"
    assert reason in verdict.reason


def test_what_is_within_the_limits_is_decided():
    assert check("(" * 99 + "x+1" + ")" * 99 + " = 1 + x").status == "proved"
    assert check(r"\frac{1}{" * 60 + "x" + "}" * 60 + " = x").status == "proved"
    assert check("x + " * 3000 + "x = 3001x", budget=60).status == "proved"


def test_an_error_in_a_given_has_its_place():
    assert "given 2, column 5" in check("x = x", ["x > 0", "y = (1"]).reason


def test_a_circular_definition_is_unchecked():
    assert "in terms of itself" in check("a = 1", ["a := b + 1", "b := 2a"]).reason


def test_the_budget_holds_off_the_main_thread_and_leaves_no_work_behind():
    before = threading.active_count()
    with ThreadPoolExecutor(2) as pool:
        verdicts = list(pool.map(lambda claim: check(claim, budget=0.3), [ENDLESS, ENDLESS]))
    assert all("budget of 0.3 s" in each.reason and each.status == "unchecked" for each in verdicts)
    assert threading.active_count() <= before


def test_text_is_never_run(tmp_path):
    target = tmp_path / "touched"
    assert not check(f"__import__('pathlib').Path('{target}').touch() = 1")
    assert not target.exists()


def test_the_same_input_gets_the_same_verdict():
    claims = [each for each in CLAIMS if not each["truth"]][:4]
    first = [check(each["claim"], each["given"], budget=60) for each in claims]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda each: check(each["claim"], each["given"], budget=60), claims)) == first


_ATOMS = st.sampled_from(
    r"x y n i 0 1 2 0.5 \pi e x_i \mathbf{w} A \hat\theta \infty P(A|B) \mathbb{E}[X] f(x) \dots".split()
)
_FORMS = r"""#+# #-# #\,# #/# \frac{#}{#} {#}^{#} {#}_{#} (#) |#| \|#\| \log{#} \exp(#) \sqrt{#} {#}! {#}^\top {#}'
    \sum_{i=1}^{#}# \prod_i# \int_{#}^{#}#\,dx \frac{d}{dx}# \nabla_{\mathbf{w}}# \max(#,#) \binom{#}{#} \mathbb{1}[#=#]
    \lim_{x\to#}# \arg\max_x# \mathrm{Var}(#)
    \begin{cases}#&#>#\\#\end{cases} \begin{pmatrix}#\\#\end{pmatrix}""".split()


def _filled(form, parts):
    first, *others = form.split("#")
    return first + "".join(f" {part} {text}" for part, text in zip(parts, others, strict=False))


_EXPRESSIONS = st.recursive(
    _ATOMS,
    lambda inner: st.builds(_filled, st.sampled_from(_FORMS), st.lists(inner, min_size=4, max_size=4)),
    max_leaves=16,
)
_SIGNS = st.sampled_from(r"= = = < \ge \approx \propto \neq \in".split())


def _is_sound(verdict):
    has_evidence = verdict.status != "refuted" or verdict.counterexample or verdict.slip == "shape"
    return verdict.status in ("proved", "tested", "refuted", "unchecked") and verdict.reason and has_evidence


def _holds_for(examples, *strategies):
    """Runs a property that returns a verdict. One that is never decided would hold of a checker that does nothing."""

    def decorate(property_):
        def test():
            statuses = Counter()

            @settings(max_examples=examples)
            @given(st.tuples(*strategies))
            def run(arguments):
                statuses[property_(*arguments).status] += 1

            run()
            assert statuses.total() - statuses["unchecked"] >= 3, statuses

        return test

    return decorate


@_holds_for(60, _EXPRESSIONS, _SIGNS, _EXPRESSIONS)
def test_nothing_from_the_grammar_crashes(left, sign, right):
    verdict = check(f"{left} {sign} {right}", budget=0.5)
    assert _is_sound(verdict)
    return verdict


@_holds_for(40, _EXPRESSIONS)
def test_nothing_differs_from_itself(side):
    verdict = check(f"{side} = {side}", budget=0.5)
    assert verdict.status != "refuted" or verdict.slip == "shape"
    return verdict


@_holds_for(
    80,
    st.sampled_from(CLAIMS),
    st.integers(0, 300),
    st.integers(0, 4),
    st.text(r"{}()[]|^_\&,.=' 1xé∑", max_size=3) | st.text(max_size=2),
)
def test_no_damaged_claim_crashes(case, place, lost, gained):
    claim, place = case["claim"], place % len(case["claim"])
    verdict = check(claim[:place] + gained + claim[place + lost :], case["given"], budget=0.5)
    assert _is_sound(verdict)
    return verdict


def test_a_crash_is_unchecked_for_users_and_fails_a_test(tmp_path):
    planted = """
from derive import check
from derive.checking import readings

def test_planted():
    readings.decide = lambda *_: 1 / 0
    print(check("x = x"))

if __name__ == "__main__":
    test_planted()
"""
    (tmp_path / "test_planted.py").write_text(planted)
    shutil.copy(ROOT / "tests" / "conftest.py", tmp_path)
    options = {
        "cwd": tmp_path,
        "env": os.environ | {"PYTHONPATH": str(ROOT)},
        "capture_output": True,
        "text": True,
    }

    by_user = subprocess.run([sys.executable, "test_planted.py"], **options)
    assert (by_user.returncode, by_user.stderr) == (0, "")
    assert by_user.stdout.startswith("unchecked: it could not be worked with (ZeroDivisionError")

    by_pytest = subprocess.run([sys.executable, "-m", "pytest"], **options)
    assert by_pytest.returncode == pytest.ExitCode.TESTS_FAILED
    assert "1 internal error(s)" in by_pytest.stdout
    assert "ZeroDivisionError" in by_pytest.stdout


def test_work_is_not_stopped_inside_a_callback_of_the_garbage_collector():
    finished = []

    def callback(phase, details):
        if phase == "stop" and not finished and threading.current_thread().daemon:
            time.sleep(0.3)
            finished.append(phase)

    def work():
        gc.collect(0)
        while True:
            time.sleep(0.001)

    gc.callbacks.append(callback)
    try:
        with pytest.raises(OutOfTime):
            Budget(0.1).run(work)
    finally:
        gc.callbacks.remove(callback)
    assert finished
