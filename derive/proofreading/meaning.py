"""Reading a document from top to bottom: which formulas define, which suppose, and which claim."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from derive.proofreading import cues, forms, formulas
from derive.proofreading.forms import spelt
from derive.proofreading.formulas import CONTINUED, Parsed
from derive.proofreading.judging import is_usable
from derive.proofreading.knowledge import Fact, Kind, Knowledge, Mention, Setting
from derive.proofreading.order import explanations_first
from derive.proofreading.remembering import added_by, fact_of
from derive.proofreading.roles import EQUAL, Roles
from derive.proofreading.source.macros import Expanded
from derive.proofreading.source.passages import Given, Heading, Maths, Passage
from derive.proofreading.tasks import Link, Role, Task
from derive.reading.errors import BadSyntax
from derive.reading.symbols.facts import is_condition, pieces, relation, statements
from derive.reading.symbols.names import letters, stem
from derive.reading.syntax import Node, parse

_CLAIMING = ("=", "approx", "propto", "<", ">", "<=", ">=", "succ", "succeq")
MOST_WAITING = 6
NEAR = 500  # in characters


@dataclass
class Meaning:
    tasks: list[Task] = field(default_factory=list)
    unreadable: list[tuple[Mention, str]] = field(default_factory=list)
    knowledge: Knowledge = field(default_factory=Knowledge)
    _words: frozenset[str] = frozenset()
    _rounded: frozenset[str] = frozenset()
    _chain: tuple[str, str] | None = None  # the first and the last side of the latest chain
    _slopes: dict[str, str] = field(default_factory=dict)  # the latest derivative in each letter
    _last_maths: Maths | None = None
    _is_rearranging: bool = False  # whether the latest equation is being solved
    _is_unnamed: bool = False  # whether the latest row was an equation that names nothing
    _is_solving: bool = False  # whether it was set to 0
    _equation: str | None = None  # the latest equation, which a later ⇔ may go on from

    def __post_init__(self) -> None:
        self._roles = Roles(self.knowledge)

    def read(self, passages: Iterable[Passage]) -> None:
        for passage in explanations_first(list(passages)):
            if isinstance(passage, Heading):
                self.knowledge.begin(passage.level)
                self._rounded, self._chain, self._equation, self._slopes = frozenset(), None, None, {}
            elif isinstance(passage, Given):
                self._given(passage)
            elif not passage.is_skipped:
                self._maths(passage)

    def _given(self, given: Given) -> None:
        source = Expanded(given.text, [given.place.offset] * (len(given.text) + 1))
        self._words |= formulas.words_defined(source)
        for parsed in formulas.parts_of(Maths(given.place, 0, source, False), source, self._words):
            if isinstance(parsed.node, BadSyntax):
                raise given.place.document.error(
                    given.place.offset, f"this given cannot be read: {parsed.node}"
                )
            subject, *rest = parsed.node.items("relation")
            key = forms.key(subject) if rest and rest[0].text in EQUAL else None
            about = forms.subjects(subject) if key else spelt(parsed.node)
            kind: Kind = "definition" if key else "condition"
            self.knowledge.add(
                Fact(
                    kind,
                    key or parsed.node,
                    about,
                    (source.text, parsed.node),
                    parsed.mention(parsed.node),
                    is_pinned=True,
                )
            )

    def _maths(self, maths: Maths) -> None:
        if maths.starts_sentence:
            self.knowledge.end_sentence()
            self._roles.sentence_values.clear()
        if isinstance(maths.source, BadSyntax):
            text = maths.place.document.text[maths.place.offset : maths.end]
            self.unreadable.append(
                (formulas.mention(formulas.tidy(text[:200]), maths.place), str(maths.source))
            )
            return
        self._words |= formulas.words_defined(maths.source)
        for parsed in formulas.parts_of(maths, maths.source, self._words):
            if isinstance(parsed.node, BadSyntax):
                self._unreadable(parsed, parsed.node)
            elif parsed.node.bare.kind == "logic":
                self._logic(parsed, parsed.node.bare)
            else:
                self._statements(parsed, parsed.node)

    def _unreadable(self, parsed: Parsed, error: BadSyntax) -> None:
        """What it may have defined is no longer known."""
        self._chain = self._equation = None
        if (sign := parsed.first_sign) is None:
            return
        text = formulas.tidy(parsed.source.text.removeprefix(CONTINUED))
        self.unreadable.append(
            (formulas.mention(text, parsed.place(sign)), parsed.place(error.offset).described(str(error)))
        )
        try:
            left = parse(parsed.source.text[:sign].rstrip(": &"), self._words)
        except BadSyntax:
            return
        if key := forms.key(left):
            self._add("definition", key, parsed, left, Node("name", "unreadable"))

    def _statements(self, parsed: Parsed, node: Node) -> None:
        if node.kind == "condition":
            if any(part.text in ("sim", "perp") for part in node.walk()):
                self._condition(parsed, node, node.items("condition")[0].items("relation")[0], False)
            return
        found, lead = [], ""
        for word, statement in statements(node):
            lead = word if word not in ("", ",", "and") else lead
            found += [(lead, statement)] * (statement.kind == "relation")
            if lead == "for":  # it reaches only the next statement
                lead = ""
        is_alone = len(found) == 1
        beside = [
            each
            for each in found
            if not is_alone and (each[0] in ("where", "for", "if") or is_condition(each[1]))
        ]
        for word, statement in (*beside, *(each for each in found if each not in beside)):
            self._relation(
                parsed,
                statement,
                word if not is_alone else "solved" * self._goes_on_solving(parsed, statement),
            )
        if any(word in ("for", "if") for word, _ in beside):
            self.knowledge.end_sentence()

    # Implications

    def _logic(self, parsed: Parsed, node: Node) -> None:
        sides = [
            next((each for _, each in statements(side) if each.kind == "relation"), side)
            for side in node.parts[::2]
        ]
        first = sides[0].items("relation")
        if (
            forms.key(first[0])
            and len(first) > 2
            and first[1].text in EQUAL
            and letters(first[-1])
            and not forms.solves_for(first[0], sides[1])
        ):
            for side in node.parts[::2]:  # the arrow only says "therefore"
                self._statements(parsed, side)
            return
        premise = self._equation if sides[0].word == "continued" else None
        for mark, side in zip((None, *node.parts[1::2]), sides, strict=True):
            parts = side.items("relation")
            if mark and premise and len(parts) > 2 and not self._is_claim_by_itself(parts[0]):
                link = Link(
                    premise,
                    parsed.of(mark),
                    parsed.of(parts[0], parts[2]),
                    "identity",
                    self._at(parsed, mark),
                )
                self._judge(premise, [link], spelt(parse(link.text, self._words)))
                self._relation(parsed, side, "solved")
            elif len(parts) > 2:
                self._relation(
                    parsed,
                    side,
                    "solved" if len(parts) == 3 and not self._is_claim_by_itself(parts[0]) else "",
                )
            if len(parts) > 2:
                premise = parsed.of(parts[-3], parts[-1])
            elif side.word != "continued":
                premise = None
        self._equation = premise

    def _goes_on_solving(self, parsed: Parsed, chain: Node) -> bool:
        """A line that follows an equation, in the same letters, is a step in solving it."""
        left, mark, right = chain.parts[:3]
        was_solving, self._is_rearranging = (
            self._is_rearranging,
            mark.text == "=" and chain.parts[-1].text == "0",
        )
        follows_equation = parsed.maths is self._last_maths and self._is_unnamed
        self._is_unnamed = (
            forms.key(left) is None
            and not self._is_claim_by_itself(left)
            and (len(chain.parts) == 3 or forms.is_number(right))
        )
        is_next = (
            parsed.maths.is_display and len(parsed.maths.before.split()) < 8
        ) or parsed.maths is self._last_maths
        self._last_maths = parsed.maths
        if not (
            (was_solving or follows_equation)
            and self._equation
            and is_next
            and mark.text == "="
            and letters(left)
            and left.word != "continued"
        ) or self._is_claim_by_itself(left):
            return False
        premise = self._equation
        if not letters(Node("list", "", (left, right))) - {"log", "ln", "exp", "e"} <= letters(
            parse(premise, self._words)
        ):
            return False
        link = Link(
            premise, r"\implies", parsed.of(left, right), "identity", parsed.mention_at("", mark, left)
        )
        self._judge(premise, [link], spelt(parse(link.text, self._words)))
        self._is_rearranging = was_solving and len(chain.parts) == 3
        return was_solving or forms.is_number(right)

    def _is_claim_by_itself(self, left: Node) -> bool:
        return forms.is_chance(left) or forms.is_derivative(left)

    # Chains

    def _relation(self, parsed: Parsed, chain: Node, word: str) -> None:
        """`word` leads to it inside its formula."""
        sides, marks = list(chain.parts[::2]), chain.parts[1::2]
        sides[0] = forms.without_minimum(sides[0])
        is_supposed = word in ("if", "for") or (
            not parsed.maths.is_display and forms.is_supposed(parsed.maths.sentence, chain)
        )
        if is_condition(chain) or marks[0].text in ("in", "sim", "perp"):
            self._condition(
                parsed, chain, next((each for each in sides if letters(each)), sides[0]), is_supposed
            )
            if is_condition(chain) or marks[0].text != "in" or len(marks) == 1:
                return
        if len(marks) > 1 and marks[-1].text == "in":
            self._condition(parsed, relation(sides[0], "in", sides[-1]), sides[0], is_supposed)
        if (
            len(sides) > 2
            and not letters(sides[-1])
            and all(stem(each) and forms.key(each) for each in sides[:-1])
            and not any(self._roles.is_computed(parsed, each) for each in sides[:-1])
        ):
            for name in sides[:-1]:  # a = b = 1
                self._relation(
                    parsed, Node("relation", "", (name, marks[-1], sides[-1])), "if" if is_supposed else word
                )
            return
        first, texts = parsed.of(sides[0]), [parsed.of(side) for side in sides]
        role: Role | None = "step"
        if sides[0].word == "continued":
            if self._chain is None:
                self.unreadable.append(
                    (self._at(parsed, marks[0]), "it goes on from a formula that could not be read")
                )
            first, texts[0] = self._chain or ("", "")
            role = "step" if self._chain else None
        elif marks[0].text == "=:":
            role = None
        else:
            role = self._roles.opening(parsed, sides, marks, word, is_supposed)
        naming = self._named_within(parsed, sides, marks)
        sentence = parsed.maths.sentence
        earlier = self.knowledge.find("definition", forms.key(sides[0]), forms.subjects(sides[0]))
        links = [
            Link(
                *(
                    left,
                    "=" if mark.text in (":=", "gets") else parsed.of(mark).strip("& "),
                    right,
                    own,
                    parsed.mention_at("", mark, sides[0]),
                ),
                is_doubtful=place == 0
                and (
                    is_supposed or bool((cues.DEFINES if own == "restated" else cues.SOLVES).search(sentence))
                ),
                is_concluded=bool(cues.CONCLUDES.search(sentence)),
                is_inline=not parsed.maths.is_display,
                may_drop_constants=mark.text == "="
                and bool(
                    cues.DROPS_CONSTANTS.search(f"{sentence} {parsed.source.text} {parsed.maths.after}")
                ),
                is_fresh=not earlier or self._is_close(earlier, parsed, sides[0]),
            )
            for place, ((left, right), mark) in enumerate(zip(pairwise(texts), marks, strict=True))
            if (own := role if place == 0 else "step")
            and place not in naming
            and (mark.text in _CLAIMING or own == "assumption")
        ]
        self._optimum(parsed, sides, marks, word)
        about = frozenset().union(
            *map(spelt, sides),
            spelt(parse(first or "0", self._words)),
            spelt(parse(texts[0] or "0", self._words)),
        )
        remembered = added_by(self._roles, parsed, sides, marks, role, word, is_supposed)
        for fact in (each for each in remembered if role == "assumption" and each.kind == "definition"):
            self.knowledge.add(fact)
        self._judge(first or "0", [link for link in links if link.left], about)
        for fact in (each for each in remembered if role != "assumption" or each.kind != "definition"):
            self.knowledge.add(fact)
        if not earlier or not forms.is_explicit(earlier.source[1].parts[-1]):
            self._look_back(
                [
                    each
                    for each in remembered
                    if each.kind == "definition" and forms.is_explicit(each.source[1].parts[-1])
                ],
                parsed,
            )
        self._after_numbers(parsed, sides, marks, role)
        self._roles.sentence_values += [
            each for each in remembered if each.kind == "value" and sides[1].kind == "number"
        ][:MOST_WAITING]
        if parsed.maths.is_display or len(sides) > 2:
            self._chain = (first, texts[-1]) if first else None
        subject = texts[0] if forms.is_number(sides[-2]) else texts[-2]
        self._equation = (
            f"{subject} = {texts[-1]}" if marks[-1].text in ("=", "wanted") and texts[-2] else None
        )

    def _optimum(self, parsed: Parsed, sides: Sequence[Node], marks: Sequence[Node], word: str) -> None:
        """In "setting it to zero gives θ̂ = …", the estimate must solve the latest derivative in θ."""
        if variable := forms.slope_variable(sides[0]):
            self._slopes[variable] = parsed.of(sides[0])
            self._is_solving = sides[-1].text == "0"
        name = stem(sides[0])
        if (
            name is None
            or not forms.is_marked(sides[0])
            or marks[0].text != "="
            or not letters(sides[1])
            or not forms.is_explicit(sides[1])
        ):
            return
        slope = self._slopes.pop(name.letter, None)
        if (
            slope
            and word != "solved"
            and (self._is_solving or cues.FINDS_OPTIMUM.search(parsed.maths.sentence))
        ):
            link = Link(
                f"{slope} = 0",
                r"\implies",
                parsed.of(sides[0], sides[1]),
                "identity",
                parsed.mention_at("", marks[0], sides[0]),
            )
            self._judge(link.left, [link], spelt(parse(link.text, self._words)))

    def _look_back(self, definitions: Sequence[Fact], parsed: Parsed) -> None:
        """A name that had no formula may get one in the sentence after it is used."""
        for number in (
            range(max(len(self.tasks) - MOST_WAITING, 0), len(self.tasks))
            if definitions and not parsed.maths.is_display
            else ()
        ):
            task, since = (
                self.tasks[number],
                parsed.maths.place.offset - self.tasks[number].links[-1].mention.offset,
            )
            is_near = (
                task.section == self.knowledge.section and 0 < since < NEAR and task.links[0].role == "step"
            )
            if is_near and any(each.about & task.about for each in definitions):
                self.tasks[number] = replace(
                    task,
                    settings=(
                        *task.settings,
                        *(
                            each
                            for each in self._settings(task.about)
                            if all(fact.kind != "result" for fact in each)
                        ),
                    ),
                )

    def _is_close(self, earlier: Fact, parsed: Parsed, left: Node) -> bool:
        """Whether a definition was given just before, or is referred to, and in the same letters."""
        place, said = parsed.maths.place, earlier.mention
        is_near = (said.file, said.cell) == (
            str(place.document.path),
            place.document.cell,
        ) and place.offset - said.offset < NEAR + len(said.text)
        is_cited = cues.CITES.search(parsed.maths.sentence) is not None
        return earlier.is_pinned or (
            earlier.section == self.knowledge.section
            and (is_near or is_cited)
            and earlier.source[1].parts[0] == left
        )

    def _named_within(self, parsed: Parsed, sides: Sequence[Node], marks: Sequence[Node]) -> set[int]:
        """The later links that give a new name a meaning, as in ŷ = g(x) = …, or in … = x̄."""
        found = set()
        for place, side in enumerate(sides[1:], 1):
            key, link = forms.key(side), min(place, len(marks) - 1)
            other = sides[place + 1] if place < len(marks) else sides[place - 1]
            elsewhere = {forms.key(piece) for each in sides if each is not side for piece in pieces(each)}
            if (
                not key
                or not link
                or marks[link].text not in EQUAL
                or key in elsewhere
                or not letters(other)
                or forms.has_chance(side)
            ):
                continue
            if not self._has_meaning(forms.subjects(side)):
                self._add("definition", key, parsed, side, other)
                found.add(link)
        return found

    def _has_meaning(self, about: frozenset[str]) -> bool:
        def own(fact: Fact) -> Fact | None:
            return fact if fact.kind in ("definition", "value") and fact.about == about else None

        return bool(self.knowledge.reached(about, own))

    def _after_numbers(
        self, parsed: Parsed, sides: Sequence[Node], marks: Sequence[Node], role: Role | None
    ) -> None:
        left, last, key = sides[0], sides[-1], forms.key(sides[0])
        if marks[0].text == "gets" and key and self.knowledge.find("value", key, forms.subjects(left)):
            self._add("value", key, parsed, left, last if forms.is_number(last) else Node("name", "updated"))
        if role == "step" and forms.is_number(last):
            is_whole = last.bare.kind in ("list", "table") and stem(left) is not None
            self._roles.computed[forms.subjects(left) if is_whole else key or left] = self._roles.values_for(
                left
            )
        numbers = [node.text for node in last.walk() if node.kind == "number" and "." in node.text]
        if marks[-1].text == "approx" or len(sides) > 2:
            self._rounded |= {
                each for each in numbers if marks[-1].text == "approx" or len(each.lstrip("0.")) > 1
            }

    def _add(self, kind: Kind, key: object, parsed: Parsed, left: Node, right: Node) -> None:
        self.knowledge.add(fact_of(kind, key, parsed, left, right))

    def _condition(self, parsed: Parsed, node: Node, subject: Node, is_supposed: bool) -> None:
        for each, about, sort in forms.conditions(node, subject):
            fact = Fact(
                "condition",
                sort,
                about,
                (parsed.source.text, each),
                parsed.mention(node),
                is_supposed=is_supposed,
            )
            if is_usable(fact.source):
                self.knowledge.add(fact)

    def _at(self, parsed: Parsed, mark: Node) -> Mention:
        return formulas.mention("", parsed.place(mark))

    def _judge(self, first: str, links: Sequence[Link], about: frozenset[str]) -> None:
        if links:
            links = [replace(link, mention=replace(link.mention, text=link.text)) for link in links]
            self.tasks.append(
                Task(
                    first,
                    tuple(links),
                    about,
                    self._settings(about),
                    self.knowledge.section,
                    self._words,
                    self._rounded,
                )
            )

    def _settings(self, about: frozenset[str]) -> tuple[Setting, ...]:
        return tuple(
            tuple(replace(fact, earlier=None, last=None) for fact in each)
            for each in self.knowledge.settings(about)
        )
