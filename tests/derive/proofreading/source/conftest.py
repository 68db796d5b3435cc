from pathlib import Path

import pytest

from derive.proofreading.source import Expanded, Maths, Reader


class Notes:
    """A repository in the working folder."""

    def write(self, files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text.encode())

    def passages(self, name, text=None, givens=()):
        self.write({} if text is None else {name: text})
        return list(Reader().read(Path(name), givens))

    def maths(self, name, text=None):
        return [each for each in self.passages(name, text) if isinstance(each, Maths)]

    def formulas(self, name, text=None):
        """Each without its spaces, or else why it cannot be read."""
        return [
            each.source.text.replace(" ", "") if isinstance(each.source, Expanded) else str(each.source)
            for each in self.maths(name, text)
        ]


@pytest.fixture
def notes(tmp_path, monkeypatch):
    (tmp_path / "course" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "course")
    return Notes()
