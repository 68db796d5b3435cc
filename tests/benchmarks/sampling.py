"""Effective draws for each CPU second, against nutpie: python tests/benchmarks/sampling.py"""

import time
import tracemalloc

import numpy as np
import nutpie
from arviz_stats.base import array_stats
from nutpie.compiled_pyfunc import from_pyfunc
from scipy.special import expit
from sklearn.datasets import load_breast_cancer, load_iris
from threadpoolctl import threadpool_limits

import numeric

SEEDS = range(5)


def problems():
    cancer, is_benign = load_breast_cancer(return_X_y=True)
    flowers, species = load_iris(return_X_y=True)
    random = np.random.default_rng(0)
    tall = random.normal(size=(5000, 20))
    for deviation in (1, 2.5):
        yield "breast cancer", (cancer - cancer.mean(axis=0)) / cancer.std(axis=0), is_benign, deviation
    for deviation in (10, 100):
        yield "setosa", flowers[:, 2:3], species == 0, deviation
    yield "5,000 × 20", tall, random.random(5000) < expit(tall @ random.normal(size=20) / np.sqrt(20)), 1


def ours(X, y, deviation, seed):
    return numeric.fit_logistic(X, y, prior_sd=deviation, penalize_intercept=True).sample(seed=seed).chains


def peer(X, y, deviation, seed, is_low_rank):
    signed = np.c_[np.ones(len(X)), X] * (2.0 * y - 1)[:, None]

    def density(w):
        margins = signed @ w
        tails = np.exp(-np.abs(margins))
        value = np.minimum(margins, 0).sum() - np.log1p(tails).sum() - w @ w / (2 * deviation**2)
        return float(value), (np.where(margins > 0, tails, 1) / (1 + tails)) @ signed - w / deviation**2

    size = signed.shape[1]
    model = from_pyfunc(
        size, lambda: density, lambda *_: lambda w: {"w": w.copy()}, [np.dtype(float)], [(size,)], ["w"]
    )
    options = {"chains": 4, "cores": 1, "progress_bar": False, "low_rank_modified_mass_matrix": is_low_rank}
    return nutpie.sample(model, draws=1000, seed=seed, **options).posterior["w"].values


def rates(sampler, *arguments):
    """Of the worst coefficient, in the bulk and in the tails."""
    start = time.process_time()
    chains = np.moveaxis(sampler(*arguments), -1, 0)
    seconds = time.process_time() - start
    return (
        np.array(
            [array_stats.ess(chains).min(), array_stats.ess(chains, method="tail", prob=(0.05, 0.95)).min()]
        )
        / seconds
    )


def race(name, *problem):
    own, *settings = np.median(
        [
            [rates(ours, *problem, seed), *(rates(peer, *problem, seed, each) for each in (False, True))]
            for seed in SEEDS
        ],
        axis=0,
    )
    best = np.max(settings, axis=0)
    bulk, tails = own / best
    print(
        f"| {name} | {problem[-1]} | {best[0]:,.0f} | {own[0]:,.0f} | {bulk:.0f}× | {tails:.0f}× |",
        flush=True,
    )


def memory(X, y):
    fit = numeric.fit_logistic(X, y, prior_sd=1)
    for count in (4000, 40_000, 160_000):
        tracemalloc.start()
        size = fit.sample(count).chains.nbytes
        peak = tracemalloc.get_traced_memory()[1]
        print(f"{count:,} draws take {size / 1e6:.1f} MB, and the peak is {peak / 1e6:.1f} MB")
        tracemalloc.stop()


if __name__ == "__main__":
    with threadpool_limits(1):
        first = next(problems())[1:]
        ours(*first, 0), peer(*first, 0, True)  # for the imports
        for each in problems():
            race(*each)
        memory(*first[:2])
