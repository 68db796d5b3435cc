"""A question and its givens, through the checker's reader. A given that cannot be used stops the work."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Basic, Expr, IndexedBase
from sympy.core.function import AppliedUndef

from derive.algebra.givens import Givens, as_written, define
from derive.algebra.normal import normal_form
from derive.algebra.operators import BadQuestion, Unsupported
from derive.algebra.polynomials import cancels
from derive.algebra.primitives import sigmoid
from derive.algebra.rewriting import arrange, folding, tidying
from derive.checking.claims import defined_words, parsed
from derive.finding.lettering import Lettering
from derive.finding.ranges import without_known
from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.expressions.chance.scope import ModelScope
from derive.reading.expressions.constructs import CONSTRUCTS
from derive.reading.premises import Premises
from derive.reading.symbols.choices import Choices
from derive.reading.symbols.facts import IDLE_WORDS, Facts, call_parts
from derive.reading.symbols.names import Name, letters
from derive.reading.symbols.survey import Survey
from derive.reading.symbols.tensors import Tensor
from derive.reading.syntax import Node

_KNOWN_WORDS = IDLE_WORDS | {"known", "unknown", "connu", "connue", "inconnu", "inconnue"}


@contextmanager
def reading() -> Iterator[None]:
    try:
        yield
    except (Unreadable, ShapeMismatch) as error:
        raise BadQuestion(str(error)) from None


@dataclass(frozen=True)
class Question:
    goal: str
    of: Sequence[str]
    given: Sequence[str]

    def parse(self, text: str, place: str) -> Node:
        return parsed(text, defined_words(self.given), f"{place}, ")

    def givens(self, *asked: Node) -> list[Node]:
        """Those that share a letter with what is asked, also through others. A document has more."""
        nodes = [
            self.parse(text, f"given {number}") for number, text in enumerate(self.given, 1) if text.strip()
        ]
        own = {each: _letters(each) for each in nodes}
        reached = set().union(*map(_letters, asked))
        while more := [each for each in own.values() if each & reached and not each <= reached]:
            reached.update(*more)
        return [each for each in nodes if own[each] & reached or not own[each]]


def _letters(node: Node) -> set[str]:
    return {
        each.lower()
        for each in letters(node)
        if each[0] != "\\" and each not in ("bb R", "bb N", "cal N", "P", "log", "ln")
    }


class _Premises(Premises):
    def __init__(self, scope: ModelScope, reads_laws: bool) -> None:
        self._reads_laws = reads_laws
        super().__init__(scope)

    def _tolerating(self, step: Callable[..., Any], *given: object) -> Any:
        return step(*given)

    def _usual_sizes(self, index: str) -> str:
        """No other reading is tried, so a letter is taken for a size only beside its own index."""
        return {"i": "nNm", "j": "dD", "k": "K", "c": "C", "n": "N"}.get(index, "")

    def _law(self, left: Node, right: Node) -> None:
        if self._reads_laws:
            super()._law(left, right)

    def _independence(self, node: Node) -> None:
        """The laws that are read apart are independent anyway."""
        if self._reads_laws:
            super()._independence(node)


class Reading:
    """First `scope` reads the parts that are wanted. Then `close` settles the sizes, and `clean` gives the parts."""

    def __init__(
        self, asked: Sequence[Node], facts: Facts, indices: Iterable[str] = (), reads_laws: bool = False
    ) -> None:
        for remark in (each for each in facts.remarks if not set(each.split()) <= _KNOWN_WORDS):
            raise BadQuestion(f"the given “{remark}” cannot be read")
        self.scope = ModelScope(Survey(Node("list", "", tuple(asked)), facts, indices), Choices(), CONSTRUCTS)
        self._premises = _Premises(self.scope, reads_laws)
        self._defined: list[tuple[Node, Tensor, list[Expr]]] = []

    def make_definite(self, matrix: IndexedBase) -> None:
        self._premises.structures[matrix] = "succ"

    def close(
        self,
        *parts: Basic,
        rows: Sequence[Expr] = (),
        classes: Sequence[Expr] = (),
    ) -> None:
        """`rows` and `classes` are the sizes that are known to count those."""
        scope, self._defined = self.scope, list(self._definitions())
        self._has_own_sigmoid = self._has_sigmoid()
        lawful = (
            name
            for name in scope.laws.givens
            if name in scope.arrays and not scope.laws.givens[name][0].is_dirichlet
        )
        rows = [*rows, *(scope.arrays[each][0][1] for each in lawful)]
        everything = [*parts, *(value.entry for _, value, _ in self._defined)]
        finish, givens = self._premises.completed(everything)
        self.lettering = Lettering(scope, finish, givens, parts, everything, rows, classes)
        stated = {finish(self._premises.quantified(each)) for each in self._premises.constraints}
        self.stated = set(map(self.clean, stated))  # as opposed to what a law takes for granted
        self.givens = without_known(self.lettering.givens.assuming(*map(self.clean, givens.constraints)))
        if any(
            str(each).startswith(("P(", "_P(")) for each in givens.dependencies(finish(sympy.Tuple(*parts)))
        ):
            raise BadQuestion(
                "a moment or a probability needs the law of its variable: give one with ∼, or its density"
            )

    def clean(self, expression: Basic) -> Basic:
        """In its author's letters."""
        found = self.lettering.clean(expression)
        for call in sorted(found.atoms(AppliedUndef), key=str):
            if as_written(call.func) != "sigma" or len(call.args) != 1:
                raise BadQuestion(f"the function {as_written(call.func)} has no definition")
        found = found.replace(lambda part: isinstance(part, AppliedUndef), lambda part: sigmoid(*part.args))
        return tidying.as_sigmoids(found) if self._has_own_sigmoid else found

    def _has_sigmoid(self) -> bool:
        """Whether the author defines σ, or another name, as a sigmoid."""
        bodies = (value.entry for _, value, _ in self._defined)
        if Name("sigma") not in self.scope.survey.names and any(
            isinstance(tidying.as_sigmoids(each), sigmoid) for each in bodies
        ):
            return True
        for definition in self.scope.stated.functions.get(Name("sigma"), ()):
            with suppress(Unreadable, Unsupported):
                assert definition.bracket is not None
                gap = self.scope.scalar(definition.body) - sigmoid(
                    self.scope.scalar(definition.bracket.base.parts[0])
                )
                return cancels(normal_form(gap, Givens()))
        return False

    # The names that the author defines

    def _definitions(self) -> Iterator[tuple[Node, Tensor, list[Expr]]]:
        for left, body in self.scope.survey.facts.definitions:
            name, bracket = call_parts(left) or (left, None)
            with suppress(Unreadable, ShapeMismatch), self.scope.laws.general(name) as places:
                reference = self.scope.reference(name)
                if not reference.rest and len(reference.indices) == len(places) and name.word != "sigma":
                    yield left, self.scope.value(body if bracket else name), places

    def abbreviations(self, givens: Givens) -> tuple[Givens, list[Expr], list[Expr]]:
        """The givens with those names; the names; and those of them that are functions at their own arguments."""
        found = []
        for left, value, places in self._defined:
            with suppress(Unsupported):
                found.append(
                    (
                        left,
                        *self.lettering.entry(value.entry, [*places, *(each.symbol for each in value.axes)]),
                    )
                )
        names, functions = list[Expr](), list[Expr]()
        for left, value, indices in sorted(found, key=lambda each: arrange.size(each[1])):
            with suppress(Unsupported):
                value = tidying.as_sigmoids(self.clean(value)) if self._has_own_sigmoid else self.clean(value)
                if value.is_number or value.is_Atom:
                    continue
                name, written = self.lettering.defined(left, indices, givens)
                givens = givens.plus(define(name, folding.fold(value, names, givens), **written))
                (functions if len(left.items("term")) > 1 else names).append(name)
        return givens, names, functions
