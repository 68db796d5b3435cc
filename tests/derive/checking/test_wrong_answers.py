"""Claims that version 0.1.0 judged wrongly or could not read, one of each kind. They are model-labelled."""

import json
from pathlib import Path

import pytest

from derive import check

LINES = Path(__file__).with_name("wrong_answers.jsonl").read_text(encoding="utf-8").splitlines()
ALLOWED = {
    "passes": {"proved", "tested"},
    "refuted": {"refuted"},
    "not-passed": {"refuted", "unchecked"},
    "not-proved": {"tested", "refuted", "unchecked"},
    "not-refuted": {"proved", "tested", "unchecked"},
}


@pytest.mark.parametrize("case", [json.loads(line) for line in LINES], ids=lambda case: case["id"])
def test_the_verdict_is_allowed(case, no_search):
    verdict = check(case["claim"], case["given"], budget=60)
    assert verdict.status in ALLOWED[case["expect"]], f"{verdict}\n{case['why']}"
