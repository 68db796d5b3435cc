"""Write the pickles of a release, and what they answer: python make_pickles.py FOLDER"""

import json
import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import sympy

import derive
import numeric
from numeric.estimators import LogisticClassifier, SoftmaxClassifier


def sample():
    """Rows, and outcomes of two classes, of three, and counted."""
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 3)).round(2)
    score = X @ [1.2, -0.8, 0] + random.logistic(size=60)
    three = np.array(["low", "middle", "high"])[np.digitize(score, [-0.8, 0.8])]
    return X, (score > 0).astype(int), three, random.poisson(np.exp(0.5 * X[:, 0]))


def objects():
    """Each by name, with rows to predict for."""
    X, two, three, counts = sample()
    frame, rows = pd.DataFrame(X, columns=["hours", "âge", "sleep"]), X[:4].tolist()
    y, z = sympy.symbols("y z")
    poisson = derive.Model(sympy.exp(y * z - sympy.exp(z)) / sympy.factorial(y), support=sympy.Naturals0)
    with tempfile.TemporaryDirectory() as folder:
        numeric.fit_logistic(X, two, l2=0.5).save(Path(folder, "fit.json"))
        loaded = numeric.load_fit(Path(folder, "fit.json"))
    table = {"lbm": [52.5, 71], "sport": ["Tennis", "Row"]}
    return {
        "logistic": (numeric.fit_logistic(X, two), rows),
        "softmax": (numeric.fit_softmax(X, three, l2=1), rows),
        "lasso": (numeric.fit_logistic(X, two, l1=3), rows),
        "named": (numeric.fit_logistic(frame, two, l2=1), frame[:4].to_dict("list")),
        "poisson": (numeric.fit_model(poisson, X, counts), rows),
        "loaded": (loaded, rows),
        "loaded_with_levels": (numeric.load_fit(Path(__file__).with_name("logistic_v1.json")), table),
        "penalty_choice": (numeric.choose_penalty(X, two, "l2", [0.1, 1, 10], measure="loss"), rows),
        "logistic_classifier": (LogisticClassifier().fit(X, two), rows),
        "softmax_classifier": (SoftmaxClassifier(l2=2).fit(X, three), rows),
    }


def answers(stored, rows):
    """What a user reads from the object, in the types of JSON."""
    is_choice = isinstance(stored, numeric.PenaltyChoice)
    predictor = stored.fit if is_choice else stored
    fit = getattr(predictor, "result_", predictor)
    found = {"predict": predictor.predict(rows), "features": fit.features}
    found |= {name: getattr(fit, name) for name in ("coef", "intercept", "loss", "l1", "l2")}
    if fit.classes is not None:
        found["predict_proba"] = predictor.predict_proba(rows)
    if not fit.l1:
        found["std_errors"] = fit.std_errors
    if is_choice:
        found |= {f"choice_{name}": getattr(stored, name) for name in ("best", "errors", "std_errors")}
    return {name: np.asarray(value).tolist() for name, value in found.items()}


if __name__ == "__main__":
    print(f"pickling with {Path(numeric.__file__).parent} and {Path(derive.__file__).parent}")
    target, lines = Path(sys.argv[1]), []
    target.mkdir()
    for name, (stored, rows) in objects().items():
        (target / f"{name}.pickle").write_bytes(pickle.dumps(stored))
        lines.append(f'"{name}": ' + json.dumps({"rows": rows, "answers": answers(stored, rows)}))
    (target / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
