import json

import pytest

from numeric.support import LateModule


def test_it_imports_once_and_follows_the_module(monkeypatch):
    imported = []
    monkeypatch.setattr("numeric.support.import_module", lambda name: imported.append(name) or json)
    late = LateModule("json")
    assert not imported
    assert (late.loads, late.dumps) == (json.loads, json.dumps)
    monkeypatch.setattr(json, "tool_of_ours", 1, raising=False)
    assert (late.tool_of_ours, imported) == (1, ["json"])
    with pytest.raises(AttributeError, match="no_such_name"):
        _ = late.no_such_name
