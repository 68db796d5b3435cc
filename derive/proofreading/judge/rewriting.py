"""Definitions as rules that rewrite a term, and the few sets of them that are worth trying on a step."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from derive.proofreading.context import Fact
from derive.proofreading.terms import Term, key_of
from derive.proofreading.terms.term import BINDERS, indexed, substituted
from derive.proofreading.worlds import plain

LARGEST = 1500  # nodes, of a side that has been written out
DEEPEST = 4


class TooLarge(Exception):
    pass


@dataclass(frozen=True, eq=False)
class Rule:
    left: Term
    right: Term
    fact: Fact
    place: int  # of the fact in its task; −1 for a convention

    @cached_property
    def indices(self) -> frozenset[Term]:
        """The i of xᵢ = 2yᵢ stands for any index. The n of aₙ = a₀ + n is a label."""
        own, others = _subscripts(self.left), _subscripts(self.right)
        return frozenset(
            each
            for each in own
            if each.text in self.left.letters
            and (each in others or (self.left.kind in ("moment", "probability") and each.text.islower()))
        )

    @cached_property
    def parameters(self) -> frozenset[Term]:
        calls = [each for each in self.left.walk() if each.kind == "call"]
        arguments = [part for each in calls for part in each.parts[1:]]
        arguments += [each.parts[0] for each in self.left.walk() if each.kind == "takes"]
        is_used = (
            each for each in arguments if each.kind in ("symbol", "index") and each in self.right.walk()
        )
        return frozenset(is_used) | self.indices if self.left.kind != "derivative" else self.indices

    def applied(self, term: Term, counters: frozenset[str]) -> Term | None:
        values: dict[Term, Term] = {}
        if self._fits(self.left, term, values):
            return substituted(
                self.right, {old: new for old, new in values.items() if old is not new}, self.indices
            )
        if self.left.kind == "call" and term is self.left.parts[0]:  # f, for f(x)
            return self.right
        is_call = (
            term.kind == self.left.kind == "call"
            and term.parts[0] is self.left.parts[0]
            and len(term.parts) == 2
        )
        if is_call and all(
            each.kind == "index" and plain(each.name) == plain(term.parts[1].text)
            for each in self.left.parts[1:]
        ):
            return self.right  # f(θ), for f(θ₀, θ₁)
        if (
            term.kind == "call"
            and term.parts[0] is self.left
            and all(plain(each.name) in map(plain, self.right.letters) for each in term.parts[1:])
        ):
            return self.right if all(each.kind == "symbol" for each in term.parts[1:]) else None
        is_entry = (
            term.kind == "index"
            and term.parts[0] is self.left
            and all(each.text in counters for each in term.parts[1:])
        )
        is_vector = self.right.kind in ("add", "multiply", "matrix") and "index" not in self.right.kinds
        return indexed(self.right, term.parts[1:]) if is_entry and is_vector else None

    def _fits(self, pattern: Term, term: Term, values: dict[Term, Term]) -> bool:
        if pattern in self.parameters and pattern is not self.left:
            return values.setdefault(pattern, term) is term
        if (pattern.kind, pattern.text, len(pattern.parts)) != (term.kind, term.text, len(term.parts)):
            return False
        return all(self._fits(*pair, values) for pair in zip(pattern.parts, term.parts, strict=True))


def _subscripts(term: Term) -> set[Term]:
    below = (part for each in term.walk() if each.kind == "index" for part in each.parts[1:])
    return {each for part in below for each in part.walk() if each.kind == "symbol"}


@dataclass
class Rewriter:
    rules: Sequence[Rule]
    used: dict[Rule, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._by_key: dict[str, list[Rule]] = defaultdict(list)
        for rule in sorted(self.rules, key=lambda each: bool(each.parameters)):
            self._by_key[key_of(rule.left)].append(rule)
        self._done: dict[tuple[Term, frozenset[object]], Term] = {}

    def __call__(self, term: Term, blocked: frozenset[object] = frozenset()) -> Term:
        """`blocked` holds the rules that are being applied, the names that are bound, and what is differentiated by."""
        if not self.rules or term.kind in ("number", "constant"):
            return term
        if (found := self._done.get((term, blocked))) is None:
            found = self._done[term, blocked] = self._rewritten(term, blocked)
            if found.size > max(LARGEST, term.size):
                raise TooLarge
        return found

    def _rewritten(self, term: Term, blocked: frozenset[object]) -> Term:
        is_bound = term in blocked or (term.kind != "call" and term.name in blocked)
        for rule in self._by_key.get(key_of(term), ()) if not is_bound else ():
            counters = frozenset(each for each in blocked if isinstance(each, str))
            if rule not in blocked and (found := rule.applied(term, counters)):
                self.used[rule] = None
                return self(found, blocked | {rule})
        if term.kind in (*BINDERS, "derivative"):
            variable, body, *rest = term.parts
            is_kept = term.kind == "derivative" and variable.kind != "symbol"
            inner = blocked | {variable.name if term.kind != "derivative" or is_kept else variable}
            return term.with_parts(
                (variable, self(body, inner), *(each if is_kept else self(each, blocked) for each in rest))
            )
        if term.kind in ("index", "opaque") or (term.kind == "takes" and term.parts[0].name):
            return term
        first = int(term.kind == "call")
        return term.with_parts((*term.parts[:first], *(self(each, blocked) for each in term.parts[first:])))


def _matching(rules: Sequence[Rule], term: Term) -> list[Rule]:
    keys = {key_of(each) for each in term.walk()}
    found: list[Rule] = []
    for rule in rules:
        if key_of(rule.left) in keys:
            (alone := Rewriter([rule]))(term)
            found += alone.used
    return found


def contexts(rules: Sequence[Rule], left: Term, right: Term, is_brief: bool) -> Iterator[list[Rule]]:
    """No rule; then, as a referee would, those for what only one side has; then each alone; then all."""
    yield []
    nearest = list({rule.left: rule for rule in reversed(rules)}.values())[::-1]
    first = [_matching(rules, each) for each in (left, right)]
    if not any(first):
        return
    chosen: list[Rule] = []
    found = first
    for _ in range(DEEPEST):
        lone = [each for each in nearest if (each in found[0]) != (each in found[1]) and each not in chosen]
        if not lone:
            break
        # A value comes last, since the other side may keep the letter that it is for.
        chosen = chosen + ([each for each in lone if each.fact.kind != "value"] or lone)
        yield chosen
        rewrite = Rewriter(chosen)
        found = [_matching(rules, rewrite(each)) for each in (left, right)]
    # What another section said of a letter is used only to bring the two sides to the same letters.
    is_moving = "derivative" in left.kinds | right.kinds
    is_local = {
        each: each in chosen
        or (is_moving and each.left.kind == "index")
        or "near" in each.fact.marks
        or each.left.kind not in ("symbol", "index")
        for each in rules
    }
    general = [each for each in nearest if each.fact.kind != "value" and is_local[each]]
    yield general
    if any(not each.letters for each in (left, right)):
        yield nearest
    if is_brief:
        return
    direct = [
        each
        for each in dict.fromkeys([*first[0], *first[1]])
        if each in chosen
        or (each in first[0]) != (each in first[1])
        or (each.fact.kind != "value" and is_local[each])
    ]
    yield from ([each] for each in direct[:8])
    for other in [each for each in rules if each not in nearest][:6]:
        yield [other, *(each for each in chosen if each.left is not other.left)]
        yield [other, *(each for each in general if each.left is not other.left)]
    for dropped in chosen[:5]:
        yield [each for each in chosen if each is not dropped]
        yield [each for each in general if each is not dropped]
