"""One way in which a link might be meant: a reading of it, with some definitions or an earlier equation."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from derive.proofreading.judge import constants, equations
from derive.proofreading.judge.comparison import Comparison
from derive.proofreading.judge.rewriting import Rewriter, Rule
from derive.proofreading.terms import Reading, Term, is_name
from derive.proofreading.terms.term import BINDERS, ZERO
from derive.proofreading.worlds import plain

UNKNOWN = frozenset(("call", "opaque", "probability", "moment", "extreme"))  # kinds that worlds make up
ALGEBRA = frozenset("symbol index number constant add multiply negate divide power apply".split())
_VANISHING = ("derivative", "integral", "moment", "probability", "extreme")
# The choices whose other reading is about as likely as the first.
_AS_LIKELY = ("stops short", "takes all", "transpose", "primes transpose", "call of a sum")


@dataclass
class Trial:
    sides: tuple[Term, Term]  # as they are written
    readings: tuple[Reading, Reading]
    rewrite: Rewriter
    comparison: Comparison
    premise: Rule | None = None  # an equation that it is to follow from
    names: dict[Term, Term] = field(default_factory=dict)  # that stand for the premise's unknowns
    is_converse: bool = False
    variables: list[Term] = field(default_factory=list)  # of what is known up to a constant

    def __post_init__(self) -> None:
        self.rules = [*self.rewrite.used, *filter(None, [self.premise])]

    def expanded(self, side: Term) -> Term:
        term = constants.without_remainders(self.rewrite(equations.renamed(side, self.names)))
        return constants.with_labels_apart(term, self.variables) if self.variables else term

    @property
    def guess(self) -> str:
        return min((each.guess for each in self.readings[0].flipped if each.guess), default="")

    @property
    def may_refute(self) -> bool:
        """Any reading may confirm. But the more readings are edited, the likelier one is to hold by chance."""
        return all(each.about in _AS_LIKELY for each in self.readings[0].flipped)

    @property
    def supposing(self) -> str:
        """Of a trial that holds, or nearly."""
        result = self.comparison.excuse if self.fails else self.comparison.result
        return self.guess or (result.supposing if result else "")

    @property
    def uses(self) -> list[int]:
        return sorted({each.place for each in self.rules if each.place >= 0}, reverse=True)

    @property
    def marks(self) -> frozenset[str]:
        return frozenset[str]().union(*(each.fact.marks for each in self.rules))

    @property
    def is_near(self) -> bool:
        return all("near" in each.fact.marks for each in self.rules)

    @property
    def fails(self) -> bool:
        return self.comparison.result.state == "fails"

    @property
    def has_remainder(self) -> bool:
        return any(constants.is_remainder(each) for side in self.sides for each in self.rewrite(side).walk())

    @cached_property
    def lone_letters(self) -> int:
        """A letter that occurs once in the whole step cannot cancel, so the step fails without being tried."""
        left, right = self.comparison.left, self.comparison.right
        if self.premise or self.comparison.sign != "=" or ZERO in (left, right):
            return 0
        lone = {plain(each).lower() for each in left.letters} ^ {
            plain(each).lower() for each in right.letters
        }
        return sum(_occurrences(left)[each] + _occurrences(right)[each] == 1 for each in lone)

    @property
    def restates(self) -> bool:
        """Whether its left side has been given a value before, so that this may be a new definition."""
        left = self.sides[0]
        own = [each for each in self.rules if each is not self.premise and each.place >= 0]
        is_named = is_name(left) and all(part.name for part in left.parts[1:])
        is_general = is_named or left.kind in ("probability", "moment")
        return any(each.left is left or (is_general and each.applied(left, frozenset())) for each in own)

    def rests_on_values(self, is_equation: bool) -> bool:
        """A value may be that of an earlier example, and its letter may now be the unknown of an equation."""

        def is_doubtful(rule: Rule) -> bool:
            marks, is_value = rule.fact.marks, rule.fact.kind == "value"
            if is_value and marks.isdisjoint(("recent", "previous")):
                return True
            is_letter = rule.left.kind in ("symbol", "index") and rule is not self.premise
            is_passing = rule.right.kind == "symbol" and "display" not in marks  # "at x = k"
            return is_letter and "given" not in marks and (is_passing or (is_value and is_equation))

        return any(map(is_doubtful, self.rules))


@lru_cache(maxsize=2000)
def _occurrences(term: Term) -> Counter[str]:
    """In a limit, a derivative or a law a letter may vanish by itself, and so counts twice."""
    found = Counter([plain(term.text).lower()] * (term.kind == "symbol"))
    for place, part in enumerate(term.parts):
        may_vanish = term.kind in _VANISHING or (term.kind in BINDERS and place != 1)
        found.update({name: count * (1 + may_vanish) for name, count in _occurrences(part).items()})
    return found
