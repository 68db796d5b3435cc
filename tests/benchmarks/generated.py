"""How `derive.check` decides generated claims, whose truth is known by another route.

python tests/benchmarks/generated.py --count 2000 --seed 1 [--subject probability]
"""

import argparse
import statistics
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import derive
from derive.checking import claims as checker
from derive.checking import slips

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.derive import generated


def judged(claim, budget):
    """The outcome and the time. A claim that is not decided rightly is printed."""
    start = time.perf_counter()
    verdict = derive.check(claim.text, claim.given, budget=budget)
    seconds = time.perf_counter() - start
    outcome = (
        "unchecked" if verdict.status == "unchecked" else "right" if bool(verdict) == claim.truth else "wrong"
    )
    if outcome != "right":
        print(f"- {outcome}, {claim.subject}, {str(claim.truth).lower()}: `{claim.text}`")
        print(*(f"  - given `{each}`\n" for each in claim.given), end="", sep="")
        print(f"  - {verdict.status}: {verdict.reason}", *filter(None, [verdict.counterexample]), flush=True)
    return outcome, seconds


def row(name, results):
    counts, times = Counter(outcome for outcome, _ in results), [seconds for _, seconds in results]
    return (
        f"| {name} | {len(results)} | {counts['right']} | {counts['wrong']} | {counts['unchecked']} "
        f"| {statistics.median(times):.2f} s | {max(times):.2f} s |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--subject", choices=generated.SUBJECTS)
    parser.add_argument("--budget", type=float, default=checker.SECONDS, help="seconds for each claim")
    parser.add_argument(
        "--no-hints", action="store_true", help="skip the search for the slip: same statuses, sooner"
    )
    options = parser.parse_args()
    if options.count < 1:
        parser.error("--count must be at least 1")
    if options.no_hints:
        slips.named = lambda verdict, *_: verdict

    derive.check("x = x")  # the grammar is built once, and not within a claim's time
    results = defaultdict(list)
    for claim in generated.claims(options.count, options.seed, options.subject):
        results[claim.subject].append(judged(claim, options.budget))
    print("\n| Subject | Count | Right | Wrong | Unchecked | Median | Slowest |\n" + "|---" * 7 + "|")
    for subject, own in results.items():
        print(row(subject, own))
    print(row("all", [each for own in results.values() for each in own]))


if __name__ == "__main__":
    main()
