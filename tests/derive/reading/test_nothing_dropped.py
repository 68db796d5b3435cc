"""Change one token of a claim or of a given, and what is read changes too, or is refused."""

import json
import re
from pathlib import Path
from random import Random

import pytest

from derive.algebra.operators import Unsupported
from derive.reading.claims import Statement, split
from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.symbols.choices import Choices
from derive.reading.syntax import parse, tokens

FILES = sorted((Path(__file__).parents[1] / "claims").glob("*.jsonl"))
CHANGES_PER_CASE = 2
KINDS = [
    "2 3 7",
    "+ -",
    r"= < > \le \ge \neq",
    r"\in \notin",
    r"\cap \cup",
    r"\sum \prod",
    r"\max \min",
    r"\sin \cos \exp \ln",
    r"\hat \bar \tilde",
    r"\iff \implies",
    "^ _",
    "u v",
]
OTHERS = {each: [other for other in kind.split() if other != each] for kind in KINDS for each in kind.split()}
OTHERS |= {digit: ["7"] for digit in "0145689"} | {r"\leq": ["<"], r"\geq": [">"], r"\log": [r"\exp"]}
OTHERS |= {
    name: ["u"] for name in [*"abcijkmnpqstwxyzABXY", r"\alpha", r"\beta", r"\theta", r"\lambda", r"\mu"]
}
OTHERS |= {r"\mid": [","], r"\top": ["2"], "'": [""], "!": [""], r"\sqrt": [""], r"\infty": ["7"]}
# Where a change, written ⟨old→new⟩, says the same thing.
SYNONYMS = [
    r"\\(begin|end|text|operatorname|mathrm)\*?\{[^{}]*⟨",  # the spelling of a word
    r"_\{[^{}]*⟨=→\\ge⟩",  # a sum from i = 1, or over i ≥ 1
    r"⟨[_^]→[_^]⟩\{?[-+*]",  # the mark of a side or of a set, up or down
    r"\\(bm|mathbf|boldsymbol)\W*\w+\}?⟨_→\^⟩",  # the index of a vector, up or down
    r"binom\{12\}\{⟨5→7⟩",
    r"^[^=]*⟨[^=]*:=",  # the parameter of a definition that is only used at that parameter
    r"(max|min)\}?_\{[^}]*⟨(<|>|\\[lg]eq?)→(<|>|\\[lg]e)⟩",  # an optimum is sought inside its interval
    r"\\Pr\(\\theta ⟨>→\\ge⟩",  # a continuous variable has no atom
]


def reading(claim, givens):
    """All that the verifier is handed, and the definitions that went into it; or None, if the text is refused."""
    try:
        steps, beside = split(parse(claim))
        sources = [*((each, parse(each)) for each in givens), *((claim, each) for each in beside)]
        choices = Choices()
        goals = [Statement(step, sources).read(choices) for step in steps]
    except (Unreadable, Unsupported, ShapeMismatch):
        return None
    return [
        (goal.relation, list(goal.givens), goal.givens.constraints, goal.doubts, goal.unknowns)
        for goal in goals
    ]


def changes(text):
    """Each text that differs in one token, unless the two say the same."""
    for token in tokens.split(text):
        before, after = text[: token.start], text[token.end :]
        for other in OTHERS.get(token.text, ()):
            if not any(re.search(pattern, f"{before}⟨{token.text}→{other}⟩{after}") for pattern in SYNONYMS):
                yield before + (f" {other} " if "\\" in token.text + other else other) + after


def unnoticed(case, random, count):
    texts = [case["claim"], *case["given"]]
    if (original := reading(texts[0], texts[1:])) is None:
        return
    options = [(place, changed) for place, text in enumerate(texts) for changed in changes(text)]
    for place, changed in random.sample(options, min(count, len(options))):
        claim, *givens = [*texts[:place], changed, *texts[place + 1 :]]
        if reading(claim, givens) != original:
            continue
        if place and reading(claim, givens[: place - 1] + givens[place:]) == original:
            continue  # the claim does not need this given
        yield texts[place], changed


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_one_changed_token_changes_what_is_read(path):
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()][::3]
    assert sum(reading(case["claim"], case["given"]) is not None for case in cases[:4]) > 2
    assert not [pair for case in cases for pair in unnoticed(case, Random(case["id"]), CHANGES_PER_CASE)]
