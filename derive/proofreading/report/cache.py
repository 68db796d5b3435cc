"""The verdicts of a document's last run. A cache that is damaged, or cannot be written, is as good as empty."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from hashlib import sha256
from pathlib import Path

from platformdirs import user_cache_path

import derive
from derive.files.outputs import Kind, write
from derive.proofreading.context import Task
from derive.proofreading.judge.outcomes import Outcome

MOST_DOCUMENTS = 1000
_ANYTHING = Kind("a cache", b"")


def _digest(*parts: bytes | str) -> str:
    return sha256(
        b"\0".join(each if isinstance(each, bytes) else ascii(each).encode() for each in parts)
    ).hexdigest()


@cache
def _code() -> str:
    files = sorted(
        each for each in Path(derive.__file__).parent.rglob("*") if each.suffix in (".py", ".lark")
    )
    return _digest(*(each.read_bytes() for each in files))


class Cache:
    def __init__(self, document: Path, tasks: Sequence[Task]) -> None:
        self.path = user_cache_path("bayes-derive") / "verdicts" / _digest(str(document.resolve()))
        self.keys = [_digest(each.fingerprint)[:32] for each in tasks]
        self.known: dict[str, list[Outcome]] = {}
        with suppress(OSError):
            seal, _, content = self.path.read_bytes().partition(b"\n")
            if seal == _digest(_code(), content).encode():
                self.known = {
                    key: [Outcome(**each) for each in own] for key, own in json.loads(content).items()
                }
        self.missing = {
            key: task for key, task in zip(self.keys, tasks, strict=True) if key not in self.known
        }

    def save(self) -> None:
        if not self.missing:
            return
        kept = {key: self.known[key] for key in self.keys if all(each.is_lasting for each in self.known[key])}
        content = json.dumps(kept, default=asdict).encode()
        with suppress(OSError):
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)  # it quotes the user's notes
            write(self.path, _digest(_code(), content).encode() + b"\n" + content, _ANYTHING)
            for old in sorted(self.path.parent.iterdir(), key=lambda each: each.stat().st_mtime)[
                :-MOST_DOCUMENTS
            ]:
                old.unlink()
