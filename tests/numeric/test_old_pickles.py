"""What an earlier release pickled still opens, and answers as it did."""

import dataclasses
import io
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import numeric
from tests.numeric.saved.make_pickles import answers, sample

FOLDER = Path(__file__).with_name("saved") / "f697490"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())

# scikit-learn warns about any estimator that another of its versions pickled.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def opened(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def assert_answers(stored, name):
    found, expected = answers(stored, EXPECTED[name]["rows"]), EXPECTED[name]["answers"]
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
def test_it_answers_as_it_did_and_can_be_pickled_again(name):
    stored = opened(name)
    assert_answers(stored, name)
    assert_answers(pickle.loads(pickle.dumps(stored)), name)


@pytest.mark.parametrize("name", EXPECTED)
def test_no_part_lacks_a_field(name):
    """Unpickling skips `__init__`, so a field that was added since would be missed only when it is used."""
    records = [each for each in parts(opened(name)) if dataclasses.is_dataclass(type(each))]
    assert any(isinstance(each, numeric.Fit) for each in records)
    for record in records:
        assert [field.name for field in dataclasses.fields(record) if not hasattr(record, field.name)] == []


@pytest.mark.parametrize(
    ("name", "outcome"), [("logistic", 0), ("lasso", 0), ("loaded", 0), ("softmax", 1), ("poisson", 2)]
)
def test_its_model_still_derives_a_certificate_and_a_summary(name, outcome):
    fit, (X, *outcomes) = opened(name), sample()
    assert fit.certify(X, outcomes[outcome])
    assert all(feature in fit.summary() for feature in fit.features)


@pytest.mark.parametrize("name", ["logistic", "softmax", "named", "loaded_with_levels"])
def test_it_can_be_saved_as_json(name, tmp_path):
    opened(name).save(tmp_path / "fit.json")
    assert_answers(numeric.load_fit(tmp_path / "fit.json"), name)
