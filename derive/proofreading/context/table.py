"""One table of what a document has said of each name. A look-up costs the same however long the document is."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache

from derive.proofreading.context.tasks import Fact
from derive.proofreading.source import Place

MOST_FACTS = 30  # that one chain is offered
RECENT = 14  # statements, after which a value or a law may be that of an earlier example
DEEPEST = 4  # definitions within definitions


@dataclass(frozen=True, eq=False)
class Mention:
    """A relation, where it stands."""

    text: str
    place: Place  # of its sign


@dataclass(frozen=True, eq=False)
class Entry:
    fact: Fact
    mention: Mention
    needs: tuple[str, ...]  # the keys of what its right side mentions
    keys: tuple[str, ...]  # under which it is found
    section: int
    number: int  # of its statement
    sentence: int
    is_passing: bool  # whether it is only supposed for that sentence
    is_fresh: bool  # whether it says "let", and so replaces what its left side was before

    def marked(self, *marks: str) -> Entry:
        return _marked(self, marks)


@lru_cache(maxsize=2000)
def _marked(entry: Entry, marks: tuple[str, ...]) -> Entry:
    return replace(entry, fact=replace(entry.fact, marks=shared(entry.fact.marks | {*marks})))


@lru_cache(maxsize=2000)
def shared(words: frozenset[str]) -> frozenset[str]:
    """One copy of each set, since a long document has thousands that are equal."""
    return words


@dataclass
class Table:
    section: int = 0
    sentence: int = 0
    number: int = 0
    _entries: dict[str, deque[Entry]] = field(default_factory=lambda: defaultdict(lambda: deque(maxlen=12)))
    _givens: dict[str, deque[Entry]] = field(default_factory=lambda: defaultdict(lambda: deque(maxlen=12)))

    def add(self, entry: Entry) -> None:
        for key in entry.keys:
            (self._givens if "given" in entry.fact.marks else self._entries)[key].appendleft(entry)

    def about(self, keys: Iterable[str], ahead: Iterable[Entry]) -> list[Entry]:
        """What bears on these keys, and on what that mentions in turn. `ahead` was said just after."""
        later = defaultdict(list)
        for entry in ahead:
            for key in entry.keys:
                later[key].append(entry)
        found: list[Entry] = []
        seen, waiting = set[str](), list(keys)
        for depth in range(DEEPEST):
            fresh = [key for key in dict.fromkeys(waiting) if key not in seen]
            seen.update(fresh)
            level = [entry for key in fresh for entry in self._of(key, later[key], 3 if depth == 0 else 2)]
            found += level
            waiting = [key for entry in level for key in entry.needs]
        return list({(each.mention, each.fact.key): each for each in found}.values())[:MOST_FACTS]

    def _of(self, key: str, later: list[Entry], most: int) -> list[Entry]:
        explaining = [each for each in later if "near" in each.fact.marks]
        earlier = [self._seen_from_here(each) for each in self._entries.get(key, ()) if self._lasts(each)]
        others = [each for each in later if each not in explaining]
        kept: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        for entry in (*explaining, *self._givens.get(key, ()), *earlier, *others):
            alike = kept[entry.fact.kind, "".join(entry.fact.left.text.split())]
            is_new = all(each.fact.right.node != entry.fact.right.node for each in alike)
            is_new &= not any(_replaces(each, entry) or _replaces(entry, each) for each in alike)
            if is_new and len(alike) < (
                most if entry.fact.kind == "definition" else 1 + (entry.fact.kind == "range")
            ):
                alike.append(entry)
        return [entry for alike in kept.values() for entry in alike][: 2 * most]

    def _lasts(self, entry: Entry) -> bool:
        fact = entry.fact
        if entry.is_passing or entry.section == self.section:
            return not entry.is_passing or entry.sentence == self.sentence
        is_of_example = fact.key.startswith(("moment", "P ")) and "display" not in fact.marks
        return fact.kind not in ("value", "equation") and not is_of_example

    def _seen_from_here(self, entry: Entry) -> Entry:
        if entry.section != self.section:
            return entry
        is_recent = entry.fact.kind in ("value", "law") and self.number - entry.number <= RECENT
        return entry.marked(
            "near", *["recent"] * is_recent, *["sentence"] * (is_recent and entry.sentence == self.sentence)
        )


def _replaces(later: Entry, earlier: Entry) -> bool:
    return later.is_fresh and later.number > earlier.number
