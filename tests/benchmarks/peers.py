"""Other libraries' solvers, each as a function of a workload and a tolerance.

Each returns a list of (slopes, intercept), one for each penalty, in the shapes that `workloads.objective` scores.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np


class Timed(list):
    """Answers from another process, with the seconds that it spent on the fit alone."""

    seconds = None


def scikit_learn(solver):
    def fit(data, tolerance):
        from sklearn.linear_model import LogisticRegression

        strength = 1 / data.l2 if data.l2 else np.inf
        model = LogisticRegression(C=strength, solver=solver, tol=tolerance, max_iter=20_000)
        model.fit(data.X, data.y)
        if len(model.coef_) == 1:
            return [(model.coef_[0], model.intercept_[0])]
        return [(model.coef_.T, model.intercept_)]

    return fit


def glum(solver):
    def fit(data, tolerance):
        from glum import GeneralizedLinearRegressor

        shared = {"family": "binomial", "solver": solver, "gradient_tol": tolerance, "max_iter": 20_000}
        rows = len(data.y)  # glum minimises the mean loss
        if data.l1_path is None:
            model = GeneralizedLinearRegressor(alpha=data.l2 / rows, l1_ratio=0, **shared).fit(data.X, data.y)
            return [(model.coef_, model.intercept_)]
        model = GeneralizedLinearRegressor(alpha=data.l1_path / rows, alpha_search=True, l1_ratio=1, **shared)
        model.fit(data.X, data.y)
        return list(zip(model.coef_path_, model.intercept_path_, strict=True))

    return fit


def skglm(data, tolerance):
    from skglm import SparseLogisticRegression

    model = SparseLogisticRegression(alpha=data.l2 / len(data.y), l1_ratio=0.0, tol=tolerance, max_iter=200)
    model.fit(data.X, data.y)
    return [(model.coef_[0], float(np.ravel(model.intercept_)[0]))]


GLMNET = """
suppressMessages(library(glmnet))
load <- function(name) readBin(name, "double", file.size(name) / 8)
y <- load("y"); X <- matrix(load("X"), nrow = length(y)); lambda <- load("l1s") / length(y)
fit <- function() glmnet(X, y, "binomial", lambda = lambda, standardize = FALSE, thresh = load("tolerance"))
glmnet.control(fdev = 0)
invisible(glmnet(X[1:200, 1:5], y[1:200], "binomial"))
seconds <- system.time(path <- fit())[["elapsed"]]
writeBin(c(seconds, as.vector(as.matrix(coef(path)))), "answer")
"""


def glmnet(data, tolerance):
    if not shutil.which("Rscript"):
        raise ImportError("R is not installed")
    with tempfile.TemporaryDirectory() as folder:
        for name, values in {"X": data.X.T, "y": data.y, "l1s": data.l1_path, "tolerance": tolerance}.items():
            np.asarray(values, dtype=float).tofile(Path(folder, name))
        subprocess.run(["Rscript", "-"], input=GLMNET, text=True, cwd=folder, check=True)
        answer = np.fromfile(Path(folder, "answer"))
    answers = Timed((row[1:], row[0]) for row in answer[1:].reshape(len(data.l1_path), -1))
    answers.seconds = answer[0]
    return answers
