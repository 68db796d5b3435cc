"""The passages of a document as statements: each chain with the cues of its sentence and its place."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from derive.proofreading.context import cues
from derive.proofreading.context.prose import Prose
from derive.proofreading.context.table import Mention, shared
from derive.proofreading.source import Expanded, Given, Heading, Maths, Missing, Passage, Place
from derive.proofreading.terms import Chain, Side, chains_of, side_of, tokens_of
from derive.reading.errors import BadSyntax
from derive.reading.syntax import vocabulary
from derive.reading.syntax.tokens import Token

MOST_FORMULAS = 20_000  # displays and relations, in a document with its inputs
_RELATION = re.compile(
    "|".join(re.escape(each) + "(?![A-Za-z])" * (len(each) > 1) for each in vocabulary.RELATIONS)
)
_VALUE_OF_CONSTANT = re.compile(r"3|2|\\sum|\\lim")
_CANCELLED = re.compile(r"\\[bx]?cancel\{[^{}]*\}\s*[_^]")  # with what is left of it
_NAMED_MAP = re.compile(r"\s*(?:\\begin\{\w+\*?\}\s*)?(?P<name>\\?[A-Za-z]+(?:_\w)?)\s*(?::(?!=)|\\colon)")
_ENERGY = re.compile(r"E(?:_\w|_\{[^{}]*\})?\s*(?:\\left)?\([^|()]*\)$")
_LABEL = re.compile(r"\\label\s*\{([^{}]+)\}")
_CITED = re.compile(r"\\(?:eq|c|C|auto)?ref\s*\{([^{}]+)\}")
_CONDITIONS = ("if", "for", "else")


@dataclass
class Formula:
    maths: Maths
    tokens: list[Token] = field(default_factory=list)
    problem: BadSyntax | None = None

    def place(self, offset: int) -> Place:
        source = self.maths.source
        offsets = source.offsets if isinstance(source, Expanded) else [source.offset]
        return Place(self.maths.place.document, offsets[min(offset, len(offsets) - 1)])

    @cached_property
    def has_relation(self) -> bool:
        return bool(_RELATION.search(self.text))

    @property
    def text(self) -> str:
        source, place = self.maths.source, self.maths.place
        return (
            source.text
            if isinstance(source, Expanded)
            else place.document.text[place.offset : self.maths.end]
        )


@dataclass
class Statement:
    chain: Chain
    formula: Formula
    mentions: list[Mention]
    cues: frozenset[str]
    said: frozenset[str]
    section: int
    sentence: int
    number: int
    labels: list[str]
    cited: list[str]


def tidy(text: str) -> str:
    """On one line, without its alignment."""
    if r"\begin" not in text:
        text = re.sub(r"\\\\(?:\[[^\]]*\])?|(?<!\\)&", " ", text)
    return " ".join(re.sub(r"\\label\s*\{[^{}]*\}|\\no(?:number|tag)\b", " ", text).split())


@dataclass
class Statements:
    statements: list[Statement] = field(default_factory=list)
    formulas: list[Formula] = field(default_factory=list)  # but for short ones, in which nothing can be wrong
    missing: list[Missing] = field(default_factory=list)
    _prose: Prose = field(default_factory=Prose)
    _last: Side | None = None  # that a formula which starts with a sign goes on from

    def read(self, passages: Iterable[Passage]) -> Statements:
        for passage in passages:
            if isinstance(passage, Heading):
                self._prose.enter(passage)
                self._last = None
            elif isinstance(passage, Given):
                self._given(passage)
            elif isinstance(passage, Missing):
                self.missing.append(passage)
            elif isinstance(passage, Maths):
                self._maths(passage)
        return self

    def _given(self, given: Given) -> None:
        source = Expanded(given.text, [given.place.offset])
        formula = Formula(Maths(given.place, given.place.offset, source, False))
        try:
            chains = chains_of(tokens_of(given.text), given.text)
            if problem := next((side.problem for each in chains for side in each.sides if side.problem), ""):
                raise BadSyntax(problem, 0)
        except BadSyntax as error:
            raise given.place.document.error(
                given.place.offset, f"this given cannot be read: {error}"
            ) from None
        self._prose.hear(given.text, given.text)
        for chain in chains:
            self._add(chain, formula, {"given"})

    def _maths(self, maths: Maths) -> None:
        formula = Formula(maths)
        text = formula.text
        own = self._prose.cues_of(maths, text, follows_formula=self._last is not None)
        if maths.is_skipped:
            return
        if shape := cues.shape(maths.before, maths.after):
            self._shape(formula, shape)
        if not formula.has_relation:
            self._last = side_of(text) if maths.is_display else None
            if not maths.is_display and sum(map(text.count, "([")) == sum(map(text.count, ")]")):
                return
        self.formulas.append(formula)
        if len(self.formulas) > MOST_FORMULAS:
            raise maths.place.document.error(
                maths.place.offset, f"there are more than {MOST_FORMULAS:,} formulas"
            )
        try:
            if isinstance(maths.source, BadSyntax):
                raise maths.source
            formula.tokens = tokens_of(text)
        except BadSyntax as error:
            formula.problem = error
            return
        if not formula.has_relation:
            return
        chains = chains_of(formula.tokens, text)
        is_adjacent = len(re.findall(r"[^\W\d_]+", maths.before)) <= 30 * maths.is_display
        opening = next((each.kind for each in formula.tokens if each.kind not in ("ROW", "CELL", "GAP")), "")
        if chains and opening == "RELATION" and self._last and is_adjacent:
            chains[0] = replace(chains[0], sides=(self._last, *chains[0].sides[1:]))
            own |= {"chain", "concludes"}
        own |= {"qualified"} if _CANCELLED.search(text) else set()
        for place, chain in enumerate(_with_maps_defined(chains, text)):
            if chain.sides[0].text in (r"\pi", "e") and not _VALUE_OF_CONSTANT.match(chain.sides[1].text):
                self._prose.said.add(chain.sides[0].text.lstrip("\\"))  # it is used as any other letter
            self._prose.said |= {"E"} if _defines_energy(chain) else set()
            self._add(chain, formula, own | _of_layout(chain, chains[place + 1 :], is_first=not place))
        self._last = chains[-1].sides[-1] if chains else None

    def _shape(self, formula: Formula, shape: str) -> None:
        side = side_of(text) if len(text := _RELATION.split(formula.text)[0]) < 40 else None
        if (
            side
            and side.node
            and side.node.kind in ("name", "piece", "accent")
            and r"\in" not in formula.text
        ):
            space = side_of(r"\mathbb{R}^{\mathrm{any}" + r"\times\mathrm{any}" * (shape == "matrix") + "}")
            self._add(Chain((side, space), ("in",), (0,)), formula, {"prose", "explains"})
            self.statements[-1].mentions = [Mention(f"{tidy(side.text)}: {shape}", formula.place(0))]

    def _add(self, chain: Chain, formula: Formula, own: set[str]) -> None:
        text, sides = formula.text, chain.sides
        mentions = []
        for left, start, right in zip(sides, chain.places, sides[1:], strict=False):
            sign = text[start : right.start] if right.text else text[start : start + 1]
            sign = ":=" if "mapsto" in sign and chain.signs[0] == ":=" else sign
            mentions.append(Mention(tidy(f"{left.text} {sign} {right.text}"), formula.place(start)))
        cited = _CITED.findall(f"{formula.maths.before[-300:]} {text}")[-6:]
        said, own_cues = shared(frozenset(self._prose.said)), shared(frozenset(own))
        labels = _LABEL.findall(text)[:20]
        self.statements.append(
            Statement(
                chain,
                formula,
                mentions,
                own_cues,
                said,
                self._prose.section,
                self._prose.sentence,
                len(self.statements),
                labels,
                cited,
            )
        )


def _defines_energy(chain: Chain) -> bool:
    """In E(w) = Σ (t − wx)², E is no mean: its argument is still there on the right."""
    left, right = (each.node for each in chain.sides[:2])
    if not (left and right and chain.signs[0] in ("=", ":=") and _ENERGY.match(chain.sides[0].text)):
        return False
    arguments, used = ({each.word for each in side.walk()} - {""} for side in (left.parts[-1], right))
    is_explicit = used.isdisjoint(("E", "bb E", "P", "p", "Var", r"\int")) and right.end - right.start > 12
    are_parameters = all(each.islower() or each == "bold W" for each in arguments)
    is_plain = left.parts[-1].base.parts and left.parts[-1].base.parts[0].kind in ("name", "list")
    return bool(is_explicit and are_parameters and is_plain and arguments & used)


def _with_maps_defined(chains: list[Chain], text: str) -> Iterator[Chain]:
    """In "f : A → B, x ↦ x²", the last part defines f(x)."""
    named = _NAMED_MAP.match(text)
    for chain in chains:
        if named and re.match(r"\\(long)?mapsto|↦", text[chain.places[0] :][:12]):
            arguments = chain.sides[0].text.strip("()")
            head = replace(side_of(f"{named['name']}({arguments})"), start=chain.sides[0].start)
            chain = replace(chain, sides=(head, *chain.sides[1:]), signs=(":=", *chain.signs[1:]))
        yield chain


def _of_layout(chain: Chain, later: list[Chain], is_first: bool) -> set[str]:
    remarks = [each.removeprefix("text ") for each in chain.remarks]
    flags = {
        "chain": len(chain.signs) > 1,
        "follows": chain.lead in ("implies", "iff") or (chain.lead == "row" and not is_first),
        "row": chain.lead == "row" and not is_first,
        "implied": chain.lead in ("implies", "iff"),
        "explains": chain.lead == "where" or (chain.lead in (",", "and") and not is_first),
        "restricts": chain.lead in _CONDITIONS and not is_first,
        "restricted": any(each in _CONDITIONS or vocabulary.is_condition(each) for each in remarks)
        and bool(later or "for" not in remarks),
        "always": "for" in remarks and not later,
        "solves": bool(later) and later[0].lead in vocabulary.LOGIC.values() and len(chain.signs) == 1,
        "has unit": any(each.startswith("text ") for each in chain.remarks),
        "qualified": chain.is_cut or any(map(vocabulary.is_qualifier, remarks)),
    }
    return {name for name, is_set in flags.items() if is_set} | cues.of_remark(" ".join(remarks))
