"""The ways that a reading takes where a text is ambiguous."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from derive.reading.syntax import Node


@dataclass
class Choices:
    """The way taken at each ambiguity. The first way is the likelier."""

    taken: Mapping[object, int] = field(default_factory=dict)
    met: dict[object, Sequence[str]] = field(default_factory=dict)
    excuses: set[object] = field(default_factory=set)
    used: set[Node] = field(default_factory=set)  # the bodies of the definitions that were written out
    settled: dict[object, int] = field(default_factory=dict)  # the conventions that are fixed

    def __call__(self, key: object, *ways: str) -> int:
        self.met[key] = ways
        return self.taken.get(key, 0)

    def convention(self, key: object, *ways: str) -> int:
        """Way 0 is the default. What holds only under another way is not decided, and that way's text says why."""
        if key in self.settled:
            return self.settled[key]
        self.excuses.add(key)
        return self(key, "", *ways[1:])

    def excuse(self, key: object, way: str, passes: bool = False) -> bool:
        """A way that the text does not allow, but that the author may mean. If only it holds, nothing is decided."""
        self.excuses |= set() if passes else {key}
        return bool(self(key, "", way if passes else f"it holds only if {way}"))

    def disallow(self, key: object, way: str) -> None:
        """The way that has just been taken is only an excuse."""
        self.excuses.add(key)
        self(key, f"it holds only if {way}")
