"""What a document has said so far, and which of it may bear on a formula."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from derive.proofreading.forms import has_densities, spelt, subjects
from derive.proofreading.source.markup import EXAMPLE_LEVEL
from derive.reading.claims import Source
from derive.reading.symbols.names import letters
from derive.reading.syntax import Node

Kind = Literal["definition", "value", "condition", "chance", "result", "constraint"]
MOST_PER_LETTER, MOST_GIVENS = 12, 40


@dataclass(frozen=True)
class Mention:
    """A formula that a verdict may rest on."""

    text: str
    file: str
    cell: int | None
    line: int
    offset: int
    formula: object = None  # the same for all that comes from one chain


@dataclass(frozen=True)
class Fact:
    """A `value` is a number for a name, and a `chance` one for a probability. A `result` was claimed, not given."""

    kind: Kind
    key: object  # a later fact of the same kind and key takes its place
    about: frozenset[str]  # the letters that bring it in
    source: Source
    mention: Mention
    last: Source | None = None  # the same, with the last side of its chain
    section: int = 0
    level: int = 0  # it is forgotten at the next heading of this level or above
    is_supposed: bool = False
    is_pinned: bool = False  # whether the author gave it to us directly
    earlier: Fact | None = None  # the definition whose place it took


Setting = tuple[Fact, ...]


class Knowledge:
    def __init__(self) -> None:
        self.section = 0
        self._level = 1  # of the last heading
        self._in_example = False
        self._facts: dict[str, dict[object, Fact]] = defaultdict(dict)
        self._passing: list[Fact] = []
        self._declared: set[str] = set()  # the letters whose shape the author has given us

    def add(self, fact: Fact) -> None:
        is_local = fact.kind in ("value", "chance", "constraint") or (
            fact.kind == "result" and not letters(fact.source[1].parts[-1])
        )
        level = 0 if fact.is_pinned else EXAMPLE_LEVEL if self._in_example else self._level * is_local
        earlier = self.find(fact.kind, fact.key, fact.about)
        fact = replace(
            fact,
            section=self.section,
            level=level,
            earlier=earlier
            and replace(earlier, earlier=earlier.earlier and replace(earlier.earlier, earlier=None)),
        )
        if fact.is_pinned and fact.source[1].items("relation")[1:2] == (Node("mark", "in"),):
            self._declared |= subjects(fact.source[1].parts[0])
        if fact.kind == "definition":
            self._forget(
                each
                for letter in fact.about
                for each in self._facts[letter].values()
                if self._is_outdated(each, fact)
            )
        for letter in fact.about:
            own = self._facts[letter]
            own.pop(_slot(fact), None)
            own[_slot(fact)] = fact
            if len(own) > MOST_PER_LETTER + sum(each.is_pinned for each in own.values()):
                del own[next(slot for slot, each in own.items() if not each.is_pinned)]
        self._passing += [fact] * bool(level or fact.is_supposed)

    def _is_outdated(self, old: Fact, new: Fact) -> bool:
        """A new definition of a name voids its value, and what was found about it."""
        return not old.is_pinned and (
            (old.kind == "value" and old.key == new.key)
            or (old.kind == "result" and old.section != new.section)
        )

    def find(self, kind: Kind, key: object, about: Iterable[str], is_pinned: bool = False) -> Fact | None:
        return next(filter(None, (self._facts[letter].get((kind, key, is_pinned)) for letter in about)), None)

    def _forget(self, facts: Iterable[Fact], restoring: bool = False) -> None:
        for fact in list(facts):
            for letter in fact.about:
                if self._facts[letter].get(_slot(fact)) is fact:
                    del self._facts[letter][_slot(fact)]
                    if (
                        restoring
                        and (earlier := fact.earlier)
                        and (not earlier.level or (fact.is_supposed and not earlier.is_supposed))
                    ):
                        self._facts[letter][_slot(fact)] = earlier
                        self._passing += [earlier] * bool(earlier.level)

    def _end(self, is_over: Callable[[Fact], bool]) -> None:
        over = [each for each in reversed(self._passing) if is_over(each)]
        self._passing = [each for each in self._passing if not is_over(each)]
        self._forget(over, restoring=True)

    def end_sentence(self) -> None:
        self._end(lambda fact: fact.is_supposed)

    def begin(self, level: int) -> None:
        """A section, or an example."""
        self._end(
            lambda fact: (
                fact.is_supposed or fact.level >= level or (level == EXAMPLE_LEVEL and fact.level > 0)
            )
        )
        self._in_example = level == EXAMPLE_LEVEL
        self._level = self._level if self._in_example else level
        self.section += 1

    # What bears on a formula

    def settings(self, about: frozenset[str]) -> list[Setting]:
        """The ways to take what has been said. A formula is wrong only if it fails in all of them."""

        def defined(fact: Fact) -> Fact | None:
            return fact if fact.kind not in ("result", "constraint") else None

        def stated(fact: Fact) -> Fact | None:
            return replace(fact, source=fact.last or fact.source) if fact.kind != "constraint" else None

        def general(fact: Fact) -> Fact | None:
            return defined(fact) if fact.kind not in ("value", "chance") else None

        def local(fact: Fact) -> Fact | None:
            return general(fact) if fact.section == self.section and not fact.is_pinned else None

        def earlier(fact: Fact) -> Fact | None:
            return defined(fact.earlier if fact.earlier and fact.kind == "definition" else fact)

        def unmodelled(fact: Fact) -> Fact | None:
            return general(fact) if not has_densities(fact.source[1]) else None

        def constrained(fact: Fact) -> Fact | None:
            return fact if fact.kind != "result" else None

        def own(fact: Fact) -> Fact | None:
            rival = self.find(fact.kind, fact.key, fact.about)
            return None if fact.is_pinned and rival and not has_densities(rival.source[1]) else defined(fact)

        def declared(fact: Fact) -> Fact | None:
            is_overruled = fact.kind == "definition" and not fact.is_pinned and fact.about <= self._declared
            return None if is_overruled else defined(fact)

        found = [
            self.reached(about, way)
            for way in (declared, defined, own, stated, general, local, earlier, unmodelled, constrained)
        ]
        return _distinct(found)

    def reached(self, about: frozenset[str], way: Callable[[Fact], Fact | None]) -> Setting:
        """The facts about some letters, and about the letters in those. Of several on one name, the strongest."""
        found: dict[object, Fact] = {}
        waiting = sorted(about)
        for letter in waiting:
            for fact in filter(None, map(way, self._facts[letter].values())):
                slot = (fact.kind == "condition", fact.key)
                if len(found) < MOST_GIVENS and (
                    slot not in found or _strength(fact) > _strength(found[slot])
                ):
                    found[slot] = fact
                    waiting += sorted(spelt(fact.source[1]) - set(waiting))
        valued = {
            fact.about
            for fact in found.values()
            if fact.kind == "value" and not any(map(str.isdigit, fact.mention.text.partition("=")[0]))
        }
        kept = [
            fact for fact in found.values() if fact.kind != "definition" or fact.about not in valued
        ]  # 𝐳 = (2, 1) hides zₖ = …
        return tuple(sorted(kept, key=lambda fact: (not fact.is_pinned, fact.section, fact.mention.offset)))


def narrowed(setting: Setting, about: frozenset[str]) -> Setting:
    """The facts that one link of a chain can reach."""
    kept: set[Fact] = set()
    while ready := [fact for fact in setting if fact not in kept and fact.about & about]:
        kept.update(ready)
        about = about.union(*(spelt(fact.source[1]) for fact in ready))
    return tuple(fact for fact in setting if fact in kept)


def _distinct(settings: list[Setting]) -> list[Setting]:
    found: dict[object, Setting] = {}
    for setting in settings:
        found.setdefault(tuple(each.source for each in setting), setting)
    return list(found.values())


def _slot(fact: Fact) -> object:
    return fact.kind, fact.key, fact.is_pinned


def _strength(fact: Fact) -> tuple[bool, bool]:
    return fact.kind in ("value", "result"), fact.is_pinned
