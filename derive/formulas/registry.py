"""The decorator that names a derivation and enters it in the course."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from derive.blackboard.derivation import Derivation

REGISTRY: dict[str, Entry] = {}


@dataclass(frozen=True)
class Entry:
    name: str
    derive: Callable[[], Derivation]

    @property
    def module(self) -> str:
        return self.derive.__module__

    @property
    def title(self) -> str:
        return paragraphs(self.derive)[0]

    @cached_property
    def derivation(self) -> Derivation:
        title, *summary = paragraphs(self.derive)
        return replace(self.derive(), name=self.name, title=title, summary=" ".join(summary))

    def __call__(self) -> Derivation:
        """The result alone, for a later derivation to start from."""
        return self.derivation.recalled()


def formula(name: str) -> Callable[[Callable[[], Derivation]], Entry]:
    """Enter a derivation. Its docstring is its title, and then its summary, with maths between dollar signs."""
    return lambda derive: REGISTRY.setdefault(name, Entry(name, derive))


def found(goal: str, *given: str, of: str | None = None) -> Derivation:
    """What `derive.find` gives, but not yet verified, like every other derivation of the course."""
    from derive.finding import derivation  # late: a fit needs no reader of LaTeX

    return derivation(goal, given, of=[of] if of else [])


def paragraphs(documented: object) -> list[str]:
    title, *rest = (" ".join(part.split()) for part in (inspect.getdoc(documented) or "").split("\n\n"))
    return [title.removesuffix("."), *rest]
