"""Time our solvers beside other libraries': python tests/benchmarks/solvers.py [WORKLOAD…] [--seeds N…]

It needs the extra `bench`, and for one row R with glmnet. Every answer is scored by one plain objective. A peer runs
at the loosest tolerance, in powers of ten, that brings it within a relative 1e-8 of the optimum. We run with
default options. Each figure is the median over the seeds.
"""

import argparse
import os
import subprocess
import sys
import time
import warnings

import numpy as np
import peers
from threadpoolctl import threadpool_limits
from workloads import WORKLOADS, Workload, objective, suboptimality

import numeric

GAP = 1e-8
TOLERANCES = 10.0 ** -np.arange(1, 15)
PATIENCE = 120  # seconds for one run, after which a peer is not tried at a tighter tolerance
SCIKIT_LEARN = {
    f"scikit-learn {solver}": peers.scikit_learn(solver)
    for solver in ("newton-cholesky", "newton-cg", "lbfgs")
}


def named(*names):
    return {name: SCIKIT_LEARN[name] for name in (f"scikit-learn {each}" for each in names)}


PEERS = {
    "small": {**named("newton-cholesky"), "skglm": peers.skglm},
    "tall": named("newton-cholesky"),
    "wide": {"glum lbfgs": peers.glum("lbfgs")},
    "softmax": named("newton-cg"),
    "path": {"glum irls-cd": peers.glum("irls-cd"), "R glmnet": peers.glmnet},
    "sparse": {"glum lbfgs": peers.glum("lbfgs")},
    "breast_cancer": SCIKIT_LEARN,
    "digits": SCIKIT_LEARN,
}


def load(name, seed):
    if name in WORKLOADS:
        return WORKLOADS[name](seed)
    from sklearn import datasets

    return Workload(*getattr(datasets, f"load_{name}")(return_X_y=True), l2=1.0)


def ours(data, _=None):
    if data.l1_path is not None:
        path = numeric.lasso_path(data.X, data.y, data.l1_path)
        return list(zip(path.coefs, path.intercepts, strict=True))
    fit = (numeric.fit_logistic if data.y.max() == 1 else numeric.fit_softmax)(data.X, data.y, l2=data.l2)
    return [(fit.coef.T, fit.intercept)]


def run(solver, data, tolerance):
    start = time.perf_counter()
    answers = solver(data, tolerance)
    return getattr(answers, "seconds", time.perf_counter() - start), answers


def values(data, answers):
    l1s = [0.0] if data.l1_path is None else data.l1_path
    return np.array([objective(data, *answer, l1) for answer, l1 in zip(answers, l1s, strict=True)])


def calibrate(solver, data, optimum):
    """The loosest tolerance that reaches the gap, or None; and the optimum, lowered if the peer can lower it.

    The peer also runs a hundred times tighter, so that the optimum does not rest on our answer alone.
    """
    found = {}
    for tolerance in TOLERANCES:
        seconds, answers = run(solver, data, tolerance)
        found[tolerance] = values(data, answers)
        if suboptimality(found[tolerance], optimum).max() <= GAP:
            found[tolerance / 100] = values(data, solver(data, tolerance / 100))
            break
        if seconds > PATIENCE:
            break
    optimum = np.min([optimum, *found.values()], axis=0)
    return next((each for each in found if suboptimality(found[each], optimum).max() <= GAP), None), optimum


def race(solver, data, tolerance):
    """The median times of a peer and of ours, taking turns, so that both meet the same load on the machine."""
    theirs, own, deadline = [], [], time.perf_counter() + 15
    while len(theirs) < 200 and (time.perf_counter() < deadline or (len(theirs) < 3 and sum(theirs) < 20)):
        theirs.append(run(solver, data, tolerance)[0])
        own += [run(ours, data, None)[0] for _ in range(3)]
    return np.median(theirs), np.median(own)


def measure(solver, data):
    """The peer's tolerance, our gap, and both times and their ratio for each number of threads."""
    own = values(data, ours(data))
    with threadpool_limits(1):
        tolerance, optimum = calibrate(solver, data, own)
    if tolerance is None:
        raise TimeoutError("never reaches the gap")
    figures = [tolerance, suboptimality(own, optimum).max()]
    for threads in (1, os.cpu_count()):
        with threadpool_limits(threads):
            theirs, mine = race(solver, data, tolerance)
        figures += [theirs, mine, theirs / mine]
    return figures


def compare(name, seeds):
    for peer, solver in PEERS[name].items():
        try:
            runs = [measure(solver, load(name, seed)) for seed in (seeds if name in WORKLOADS else seeds[:1])]
        except (ImportError, TimeoutError) as error:
            print(f"| {name} | {peer} | {error} |")
            continue
        tolerance, _, *figures = np.median(runs, axis=0)
        cells = [name, peer, f"{tolerance:.0e}"]
        for theirs, mine, ratio in np.reshape(figures, (-1, 3)):
            cells += [*(f"{1000 * each:,.{(each < 0.1) * 2}f}" for each in (theirs, mine)), f"{ratio:.1f}×"]
        print("| " + " | ".join([*cells, f"{max(each[1] for each in runs):.0e}"]) + " |", flush=True)


def first_fit():
    programs = {
        "ours": "import numeric; numeric.fit_logistic(X, y, l2=1)",
        "scikit-learn": "from sklearn.linear_model import LogisticRegression; LogisticRegression().fit(X, y)",
    }
    data = "import numpy; X = numpy.random.default_rng(0).normal(size=(202, 11)); y = numpy.arange(202) % 2; "
    seconds = {name: [] for name in programs}
    for _ in range(7):
        for name, program in programs.items():
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", data + program], check=True)
            seconds[name].append(time.perf_counter() - start)
    print(
        "\nImport and a first fit:",
        ", ".join(f"{name} {np.median(each):.2f} s" for name, each in seconds.items()),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(PEERS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # a peer at a loose tolerance has much to say
    print(
        "| Workload | Peer | Tolerance | One thread: peer, ms | Ours | Ratio | All: peer | Ours | Ratio | Our gap |"
    )
    print("|---|---|" + "--:|" * 8)
    for workload in arguments.workloads or PEERS:
        compare(workload, arguments.seeds)
    if not arguments.workloads:
        first_fit()
