"""How `derive.check` decides the labelled claims, beside SymPy's own parser with `simplify`.

python tests/benchmarks/claims.py [FILE.jsonl ...]     the claims of tests/derive/claims by default
python tests/benchmarks/claims.py --book               every line of the book, and wrong versions of it
"""

import json
import multiprocessing
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

import sympy
from sympy.parsing.latex import parse_latex

import derive

TESTS = Path(__file__).parent.parent / "derive"
SECONDS = 5


def by_sympy(case):
    """True, False or None. It is helped by writing in the definitions that it can parse."""
    try:
        relation = parse_latex(case["claim"], backend="lark")
        gap = (
            relation if isinstance(relation, sympy.logic.boolalg.BooleanAtom) else relation.lhs - relation.rhs
        )
    except Exception:
        return None
    if isinstance(gap, sympy.logic.boolalg.BooleanAtom):
        return bool(gap)
    for given in reversed(case["given"]):
        try:
            name, value = (parse_latex(side, backend="lark") for side in given.split(":="))
            gap = (
                gap.replace(name.func, sympy.Lambda(name.args, value)) if name.args else gap.subs(name, value)
            )
        except Exception:
            continue
    try:
        return sympy.simplify(gap.doit()) == 0 if isinstance(relation, sympy.Eq) else None
    except Exception:
        return None


def sympy_answers(cases):
    pool = multiprocessing.Pool(1)
    for case in cases:
        try:
            yield pool.apply_async(by_sympy, [case]).get(SECONDS)
        except multiprocessing.TimeoutError:
            pool.terminate()
            pool = multiprocessing.Pool(1)
            yield None
    pool.terminate()


def outcome(answer, case):
    return "undecided" if answer is None else "right" if answer == case["truth"] else "wrong"


def score(path):
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    ours, times = Counter(), []
    for case in cases:
        start = time.perf_counter()
        verdict = derive.check(case["claim"], case["given"])
        times.append(time.perf_counter() - start)
        ours[outcome(None if verdict.status == "unchecked" else bool(verdict), case)] += 1
        ours["proved"] += verdict.status == "proved"
        ours["named"] += verdict.status == "refuted" and (verdict.slip or "other") == case["slip"]
    theirs = Counter(map(outcome, sympy_answers(cases), cases))
    true = sum(case["truth"] for case in cases)
    print(
        f"| {path.stem} | {len(cases)} | {ours['right']} | {ours['wrong']} | {ours['proved']} of {true} "
        f"| {ours['named']} of {len(cases) - true} | {statistics.median(times):.2f} s "
        f"| {theirs['right']} | {theirs['wrong']} |",
        flush=True,
    )


def score_book():
    sys.path.insert(0, str(TESTS))
    import book_claims

    right, wrong = Counter(), Counter()
    found = {
        book_claims.printed(line)[0]: line for name in derive.names() for line in derive.formula(name).steps
    }
    for claim, line in found.items():
        givens = book_claims.printed(line)[1]
        for counts, each in [(right, claim), *((wrong, each) for each in book_claims.mutations(line))]:
            verdict = derive.check(each, givens)
            counts[verdict.status] += 1
            if verdict.status == "unchecked" or bool(verdict) != (counts is right):
                print(f"{verdict.status}: {each}\n    {verdict.reason}", flush=True)
    print(f"lines: {dict(right)}\nwrong versions: {dict(wrong)}")


if __name__ == "__main__":
    if sys.argv[1:] == ["--book"]:
        score_book()
    else:
        derive.check("x = x")  # the grammar is built once, and not within a claim's time
        print("| Claims | Count | Right | Wrong | Proved | Slip named | Median | SymPy right | SymPy wrong |")
        print("|---" * 9 + "|")
        for each in sys.argv[1:] or sorted((TESTS / "claims").glob("*.jsonl")):
            score(Path(each))
