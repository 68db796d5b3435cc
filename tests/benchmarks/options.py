"""What the options of a fit cost, at one thread: python tests/benchmarks/options.py"""

import time
import tracemalloc

import numpy as np
from threadpoolctl import threadpool_limits
from workloads import WORKLOADS

import numeric


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def variants(data):
    random, (rows, width), classes = np.random.default_rng(0), data.X.shape, data.y.max() + 1
    plain, deviations = {"l2": data.l2}, random.uniform(0.5, 2, width)
    return {
        "plain": plain,
        "offset": plain | {"offset": random.normal(size=rows if classes == 2 else (rows, classes)) / 2},
        "weights": plain | {"weights": random.uniform(0.5, 1.5, rows)},
        "priors": {"prior_sd": deviations, "prior_mean": random.normal(size=width) / 10},
        "three with no prior": {"prior_sd": np.where(np.arange(width) < 3, np.inf, deviations)},
    }


def cost_of_options(name):
    ratios = []
    for seed in range(3):
        data = WORKLOADS[name](seed)
        fit, options = numeric.fit_logistic if data.y.max() == 1 else numeric.fit_softmax, variants(data)
        rounds = range(300 if name == "small" else 7)
        times = np.median(
            [[seconds(fit, data.X, data.y, **each) for each in options.values()] for _ in rounds], axis=0
        )
        ratios.append(times / times[0])
    print(
        name,
        {option: f"{ratio:.2f}" for option, ratio in zip(options, np.median(ratios, axis=0), strict=True)},
    )


def memory():
    data = WORKLOADS["tall"]()
    for name, options in variants(data).items():
        tracemalloc.start()
        numeric.fit_logistic(data.X, data.y, **options)
        print(f"tall, {name}: {tracemalloc.get_traced_memory()[1] / data.X.nbytes:.2f} of X")
        tracemalloc.stop()


def standard_errors(classes):
    random = np.random.default_rng(0)
    X = random.normal(size=(10_000, 5))
    y = np.argmax(X @ random.normal(size=(5, classes)) / 3 + random.gumbel(size=(len(X), classes)), axis=1)
    times = [seconds(getattr, numeric.fit_softmax(X, y), "std_errors") for _ in range(3)]
    print(f"standard errors, {classes} classes: {np.median(times):.2f} s")


if __name__ == "__main__":
    with threadpool_limits(1):
        for workload in ("small", "tall", "wide", "softmax", "sparse"):
            cost_of_options(workload)
        memory()
        for count in (50, 100, 200, 400):
            standard_errors(count)
