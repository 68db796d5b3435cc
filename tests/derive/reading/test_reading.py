"""Numbers, functions, shapes and remarks, as people write them. The claims are model-labelled."""

import json
from pathlib import Path

import pytest

from derive import check
from derive.reading.symbols.choices import Choices
from derive.reading.symbols.table import Kind, Table
from derive.reading.syntax import parse

LINES = Path(__file__).with_name("readings.jsonl").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("case", [json.loads(line) for line in LINES], ids=lambda case: case["claim"])
def test_the_verdict_is_allowed(case, no_search):
    verdict = check(case["claim"], case["given"], budget=60)
    assert verdict.status in case["allowed"], verdict


@pytest.mark.parametrize(
    ("claim", "given", "reason"),
    [
        (r"\log 8 = 3", [], r"give \log := \log_{2}"),
        (r"(AB)^{-1} = A^{-1}B^{-1}", [], "capitals are numbers"),
        (r"2\frac12 = 1", [], "write a dot"),
        ("1,250 = 1250", [], "marks thousands"),
        (r"\|W\|_2^2 = \sum_{i,j} W_{ij}^2", [r"W \in \mathbb{R}^{n \times d}"], "Frobenius"),
    ],
)
def test_the_reason_names_the_reading(claim, given, reason, no_search):
    assert reason in check(claim, given, budget=60).reason


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (r"X \overset{iid}{\sim} F", r"X \sim F"),
        (r"X \sim_{\text{i.i.d.}} F", r"X \sim F"),
        (r"X \sim U([\![1,6]\!])", r"X \sim U(\llbracket 1, 6 \rrbracket)"),
        (r"X \sim \mathcal U(]0,1[)", r"X \sim \mathcal U(\left] 0, 1 \right[)"),
        (r"X \sim N(100,225)", r"X \sim N(100, 225)"),
        (r"X \sim \text{Negative Binomial}(r,p)", r"X \sim \mathrm{Negative-Binomial}(r,p)"),
        (r"X \not\!\perp\!\!\!\perp Y", r"X \not\perp Y"),
    ],
)
def test_spellings_of_one_statement(written, plain):
    assert parse(written) == parse(plain)


@pytest.mark.parametrize("sign", [r"\dot\sim", r"\overset{\cdot}{\sim}", r"\overset{approx}{\sim}"])
def test_an_approximate_law_is_not_a_law(sign):
    assert parse(rf"X {sign} F") != parse(r"X \sim F")


def test_a_settled_convention_leaves_no_other_way_to_try():
    choices = Choices(settled={"gamma": 1})
    assert choices.convention("gamma", "rate", "scale") == 1
    assert choices.convention("geometric", "trials", "failures") == 0
    assert choices.met == {"geometric": ("", "failures")}


def test_the_table_knows_what_a_name_is():
    table = Table()
    index, array = table.bound("i", integer=True), table.array("x", 1)
    assert (table[array[index]].kind, table[array[index]].label) == (Kind.ARRAY, "x")
    assert table.has_bound(array[index])
    assert not table.has_bound(array[1])


def test_a_pass_names_the_reading_of_a_doubtful_slash():
    dice = [rf"{each} \sim U\{{1,\dots,6\}}" for each in "xy"]
    assert "slash in a probability divides" in check("P(x/y = 2) = 1/12", dice).reason
    assert "slash in a probability conditions" in check("P(x/y = 2) = 1/6", dice).reason
