"""What an earlier release pickled still opens, and answers as it did. What is pickled now names nothing private."""

import dataclasses
import io
import json
import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose

import derive
import numeric
from numeric.estimators import LogisticClassifier
from tests.numeric.saved.make_pickles import answers, sample

SAVED = Path(__file__).with_name("saved")
EXPECTED = json.loads((SAVED / "f697490" / "expected.json").read_text())

# scikit-learn warns about any estimator that another of its versions pickled.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture(params=["f697490", "state_1"])
def folder(request):
    return SAVED / request.param


@pytest.fixture
def opened(folder):
    return lambda name: pickle.loads((folder / f"{name}.pickle").read_bytes())


@pytest.fixture
def assert_answers(folder):
    return partial(assert_answers_in, json.loads((folder / "expected.json").read_text()))


def assert_answers_in(recorded, stored, name):
    found, expected = answers(stored, recorded[name]["rows"]), recorded[name]["answers"]
    assert found.keys() == expected.keys()
    for key, value in expected.items():
        if np.asarray(value).dtype.kind == "f":
            assert_allclose(found[key], value, rtol=1e-12, err_msg=key)
        else:
            assert found[key] == value, key


def parts(stored):
    """Every object that it holds, however deep."""
    found = []

    class Collector(pickle.Pickler):
        def persistent_id(self, part):
            found.append(part)

    Collector(io.BytesIO()).dump(stored)
    return found


@pytest.mark.parametrize("name", EXPECTED)
def test_it_answers_as_it_did_and_can_be_pickled_again(name, opened, assert_answers):
    stored = opened(name)
    assert_answers(stored, name)
    assert_answers(pickle.loads(pickle.dumps(stored)), name)


@pytest.mark.parametrize("name", EXPECTED)
def test_no_part_lacks_a_field(name, opened):
    """Unpickling skips `__init__`, so a field that was added since would be missed only when it is used."""
    records = [each for each in parts(opened(name)) if dataclasses.is_dataclass(type(each))]
    assert any(isinstance(each, numeric.Fit) for each in records)
    for record in records:
        assert [field.name for field in dataclasses.fields(record) if not hasattr(record, field.name)] == []


@pytest.mark.parametrize(
    ("name", "outcome"), [("logistic", 0), ("lasso", 0), ("loaded", 0), ("softmax", 1), ("poisson", 2)]
)
def test_its_model_still_derives_a_certificate_and_a_summary(name, outcome, opened):
    fit, (X, *outcomes) = opened(name), sample()
    assert fit.certify(X, outcomes[outcome])
    assert all(feature in fit.summary() for feature in fit.features)


@pytest.mark.parametrize("name", ["logistic", "softmax", "named", "loaded_with_levels"])
def test_it_can_be_saved_as_json(name, tmp_path, opened, assert_answers):
    opened(name).save(tmp_path / "fit.json")
    assert_answers(numeric.load_fit(tmp_path / "fit.json"), name)


def own_fit():
    """With a primitive, a definition, a constant and a prior."""
    y, z, w, p, scale = sympy.symbols("y z w p scale")
    given = [
        derive.define(p, derive.normal_cdf(z / scale)),
        derive.declare(scale, sympy.Interval.open(0, sympy.oo)),
    ]
    model = derive.Model(
        p**y * (1 - p) ** (1 - y), support={0, 1}, prior=1 / sympy.cosh(w), given=given, name="logistic"
    )
    return numeric.fit_model(model, *sample()[:2], constants={"scale": 2})


def vector_fit():
    y, (k, K), z = sympy.Symbol("y"), sympy.symbols("k K", integer=True), sympy.IndexedBase("z")
    X, _, three, _ = sample()
    return numeric.fit_model(
        derive.Model(sympy.exp(z[y]) / sympy.Sum(sympy.exp(z[k]), (k, 1, K))), X, three, l2=1
    )


@pytest.mark.parametrize("make", [own_fit, vector_fit])
def test_a_model_of_ones_own_comes_back_whole(make):
    fit, X = make(), sample()[0]
    again = pickle.loads(pickle.dumps(fit))
    assert again.summary() == fit.summary()
    assert np.array_equal(again.posterior().predict_proba(X), fit.posterior("laplace").predict_proba(X))
    assert again.certify(X, sample()[1 + (make is vector_fit)])


def test_a_pickle_names_only_public_modules(opened):
    X, two, *_ = sample()
    fit, named = own_fit(), set()
    descended = LogisticClassifier(solver=numeric.Descent(5)).fit(X, two)
    others = [fit, fit.certify(), vector_fit(), numeric.lasso_path(X, two, [1]), descended]
    others += [fit.posterior("laplace"), numeric.fit_logistic(X, two).sample()]

    class Watcher(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(module)
            return super().find_class(module, name)

    Watcher(io.BytesIO(pickle.dumps([*others, *map(opened, EXPECTED)]))).load()
    own = {each for each in named if each.startswith(("derive", "numeric"))}
    assert own == {"derive", "numeric", "numeric.estimators"}


def test_a_newer_state_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr("numeric.pickles._VERSION", 2)
        stored = pickle.dumps(numeric.Descent())
    with pytest.raises(ValueError, match="newer version"):
        pickle.loads(stored)


def test_an_old_pickle_opens_in_a_process_that_has_imported_nothing():
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer))"
    stored = (SAVED / "f697490" / "loaded.pickle").read_bytes()
    assert subprocess.check_output([sys.executable, "-c", program], input=stored).startswith(
        b"<Fit: logistic"
    )


def test_a_summary_that_was_pickled_beside_an_old_fit_opens():
    stored = b"\x80\x02cnumeric.summary\nSummary\nX\x05\x00\x00\x00table\x85\x81."
    assert repr(pickle.loads(stored)) == "table"
