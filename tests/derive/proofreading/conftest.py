import pytest

import derive


@pytest.fixture
def read(tmp_path):
    def findings(text, name="notes.md", given=()):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return derive.check_file(tmp_path / name, given)

    return findings
