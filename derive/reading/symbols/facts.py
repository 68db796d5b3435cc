"""Sorting statements by their form: definitions, memberships, distributions, and other relations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, pairwise, repeat

from derive.reading.symbols.names import (
    Name,
    letters,
    stem,
    superscript_index,
    superscript_label,
)
from derive.reading.symbols.stated_laws import ANY_INDEX, flattened, has_ambiguous_mean, split_laws, unmixed
from derive.reading.syntax import Node, joined
from derive.reading.syntax.vocabulary import PREFIXES, is_qualifier

PROBABILITIES = ("P", "Pr", "bb P", "bold P", "Prob")
WITH_DENSITY = (*PROBABILITIES, "p")
MOMENTS = {
    **dict.fromkeys(("E", "bb E", "bold E"), "mean"),
    **dict.fromkeys(("Var", "var", "V", "bb V"), "variance"),
    **dict.fromkeys(("Cov", "cov"), "covariance"),
    **dict.fromkeys(("Corr", "corr", "Cor", "cor"), "correlation"),
    **dict.fromkeys(("SD", "sd", "Sd", "Std", "std"), "deviation"),
}
EXPECTATIONS = tuple(MOMENTS)
_BUILT_IN = frozenset(
    "log ln exp det tr Tr trace diag max min Gamma sin cos tan cot sec csc arcsin arccos arctan sinh cosh".split()
)
_KNOWN = PREFIXES | {"Phi", "sigma", "sigmoid", "softplus", "erf", "probit"}  # unless they are defined anew
_SCALES = frozenset("sigma tau s S r R chi ell".split())  # never negative, so their squares say what they are
# Words in a given that assume nothing beyond what the notation does.
IDLE_WORDS = frozenset(
    """a an the is are be two and with of form forms any some arbitrary real reals constant constants fixed
    number numbers random variable variables event events finite mean variance variances moments matrix
    vector square invertible iid i d partition un une des deux est sont et de forme forment réel réels
    constante constantes aléatoire aléatoires événement événements évènements finie matrice vecteur
    carrée inversible""".split()
)
_OF_PARAMETERS = frozenset("known unknown connu connue inconnu inconnue".split())
# What some words say of the names before them: a sign, and what stands after it.
_SAID = {
    **dict.fromkeys(("independent", "independently", "indépendants", "indépendantes"), "perp"),
    **dict.fromkeys(
        ("independent mutually", "indépendantes mutuellement", "indépendants mutuellement"), "perp"
    ),
    "distributed identically independent": "perp",
    **dict.fromkeys(("disjoint", "disjoints", "incompatibles", "exclusive mutually"), "apart"),
    **dict.fromkeys(("symmetric", "symétrique"), "symmetric"),
    **dict.fromkeys(
        (
            "definite positive",
            "definite positive symmetric",
            "définie positive",
            "définie positive symétrique",
        ),
        "succ",
    ),
    **dict.fromkeys(
        ("definite positive semi", "positive semidefinite", "positive semidefinite symmetric"), "succeq"
    ),
}
_SEPARATORS = {",": ",", **dict.fromkeys(("|", "||", "/", ";", ":", "text given", "text sachant"), "|")}
_ORDERS = ("<", "<=", ">", ">=", "!=")


def relation(left: Node, sign: str, right: Node) -> Node:
    return Node("relation", "", (left, Node("mark", sign), right), left.start, right.end)


def links(chain: Node) -> Iterator[tuple[Node, str, Node]]:
    """The steps of a chain of relations."""
    parts = chain.parts
    return zip(parts[::2], (mark.text for mark in parts[1::2]), parts[2::2], strict=False)


def statements(node: Node) -> Iterator[tuple[str, Node]]:
    """The statements of a list, each after the word that leads to it. a, b > 0 is two; k = 1, …, K is one."""
    words, items = [""], []
    for part in node.bare.items("list"):
        if part.kind == "mark":
            words[-1] = part.text if part.text not in (",", ";", ":", "gap") or not words[-1] else words[-1]
        else:
            items.append(part.bare if part.bare.kind in ("relation", "list") else part)
            words.append("")
    waiting: list[tuple[str, Node]] = []
    place = 0
    while place < len(items):
        word, item = words[place], items[place]
        place += 1
        if item.kind == "list":
            yield from (("where", each) for _, each in statements(item))
        elif item.kind != "relation":
            waiting.append((word, item))
        else:
            more = place
            while more < len(items) and words[more] == "," and items[more].kind not in ("relation", "list"):
                more += 1
            is_continued = item.parts[1].text == "=" and more > place
            if is_continued and _is_enumeration([item.parts[-1], *items[place:more]]):
                listed = Node("brackets", "setset", (Node("list", "", (item.parts[-1], *items[place:more])),))
                item, place = relation(item.parts[0], "in", listed), more
            is_apart = word in (":", "gap") or (waiting and waiting[0][0] == "for" and not is_condition(item))
            has_words = any(each.startswith("text") for each in (word, *(each for each, _ in waiting[1:])))
            shared = [] if is_apart or has_words else waiting
            for lead, subject in waiting:
                if shared and not subject.is_dots:
                    yield lead or word, joined("relation", [subject, *item.parts[1:]])
                elif not shared:
                    yield lead, subject
            yield (shared[0][0] if shared and word in (",", "and") else word), item
            waiting = []
    yield from waiting
    if words[-1]:
        yield words[-1], Node("mark", words[-1])


def _is_enumeration(items: Sequence[Node]) -> bool:
    return any(item.is_dots for item in items) or all(item.kind == "number" for item in items)


def is_condition(statement: Node) -> bool:
    """Whether it only says where a name lies, as in x > 0 or k ∈ {1, …, K}."""
    if statement.kind != "relation":
        return False
    signs, sides = {mark.text for mark in statement.parts[1::2]}, statement.parts[::2]
    plain = all(stem(side) or side.items("sum")[-1].kind == "number" for side in sides)
    return signs == {"in"} or (signs <= set(_ORDERS) and plain)


def call_parts(node: Node) -> tuple[Node, Node | None] | None:
    """The head and the bracket of something that can be defined: a name, or a name with arguments."""
    head, *rest = node.items("term")
    if stem(head) is None or len(rest) > 1:
        return None
    if not rest:
        return head, None
    return (head, rest[0]) if rest[0].base.kind == "brackets" and rest[0].base.text in ("((", "[[") else None


def arguments(bracket: Node) -> list[tuple[str, Node]]:
    """The arguments of a call, each after its separator: nothing, a comma or a bar.

    “And” and “or” join two events. Another word stays as an argument, which nothing can read.
    """
    found, separator = list[tuple[str, Node]](), ""
    for part in (each for side in bracket.base.parts[0].items("condition") for each in side.items("list")):
        if part.kind == "mark" and part.text in (*_SEPARATORS, "and", "or"):
            separator = _SEPARATORS.get(part.text, part.text)
        elif separator in ("and", "or") and found:
            mark, last = found.pop()
            found.append((mark, joined("join", [*last.items("join"), Node("mark", separator), part])))
        elif part != Node("mark", "gap"):
            found.append((separator, part))
        separator = separator if part.kind == "mark" else ","
    return found


@dataclass
class Facts:
    definitions: list[tuple[Node, Node]] = field(default_factory=list)
    # Such as ∇J, which stand for a value as written.
    phrases: list[tuple[Node, Node]] = field(default_factory=list)
    memberships: list[tuple[Node, Node]] = field(default_factory=list)
    distributions: list[tuple[Node, Node]] = field(default_factory=list)
    constraints: list[Node] = field(default_factory=list)
    independences: list[Node] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # what is said in words
    events: list[tuple[Node, Node]] = field(default_factory=list)  # names for events, such as C := A ∩ B
    moments: list[Node] = field(default_factory=list)  # those that are said to equal a letter
    nodes: list[Node] = field(default_factory=list)

    @classmethod
    def of(cls, givens: Iterable[Node]) -> Facts:
        facts = cls()
        for given in givens:
            facts.add(given)
        subjects = {stem(left.operands("condition")[0]) for left, _ in facts.distributions}
        parameters = {stem(each) for _, right in facts.distributions for each in pieces(right)}
        for left, right in list(facts.definitions):
            # X = 7 observes a variable that has a law, and E[X] = λ speaks of a parameter that it has.
            is_observed = stem(left) in subjects and not any(each[0].isupper() for each in letters(right))
            is_observed &= not letters(right) or (stem(right) is not None and stem(right) not in subjects)
            if stem(left) and (is_observed or (right in facts.moments and stem(left) in parameters)):
                facts.definitions.remove((left, right))
                facts.constraints.append(relation(left, "=", right))
        return facts

    @cached_property
    def constrained(self) -> set[Name]:
        """The names whose values a given speaks of."""
        sides = [target for target, _ in self.memberships]
        asking = (*EXPECTATIONS, *PROBABILITIES)
        sides += [
            each for each in self.constraints if not any(head.word in asking for head, _ in calls(each))
        ]
        return {name for side in sides for each in pieces(side) if (name := stem(each))}

    def is_unsigned(self, name: Name) -> bool:
        """Whether custom or a given keeps a name from being negative."""
        bounds = (each.parts for each in self.constraints if each.kind == "relation")
        return name.letter in _SCALES or any(
            sign.text in order and stem(own) == name and not own.script("^") and other.kind == "number"
            for left, sign, right in bounds
            for own, order, other in ((left, (">", ">="), right), (right, ("<", "<="), left))
        )

    def pieces_under(self, *nodes: Node) -> list[Node]:
        """Theirs, and those of the definitions that they rest on."""
        return [each for node in nodes for one in (node, *self.bodies_under(node)) for each in pieces(one)]

    def bodies_under(self, node: Node) -> list[Node]:
        """The definitions that a node uses, also through others."""
        bodies, waiting = list[Node](), list(self.definitions)
        used = set(map(stem, pieces(node)))
        while ready := [each for each in waiting if stem(each[0].items("term")[0]) in used]:
            waiting = [each for each in waiting if each not in ready]
            bodies += [body for _, body in ready]
            used |= {stem(piece) for _, body in ready for piece in pieces(body)}
        return bodies

    def add(self, given: Node) -> None:
        self.nodes.append(given)
        laws, rest = split_laws(given)
        said, stated, apart = len(self.remarks), len(self.distributions), len(self.independences)
        simple = [each for law in laws for each in unmixed(law)]
        self.nodes += [each for each in simple if each not in laws]
        for left, sign, right in (each.parts for each in simple):
            if sign.text == "sim":
                self.distributions.append((left, right))
            else:
                self.remarks.append(right.spelling)
        if rest is not None:
            self._add_statements(rest, [each.parts[0].operands("condition")[0] for each in laws])
        words = {word for each in self.remarks[said:] for word in each.split()}
        is_by_mean = "mean" in words and not words & _OF_PARAMETERS and any(map(has_ambiguous_mean, simple))
        if is_by_mean or not words <= IDLE_WORDS | _OF_PARAMETERS:
            # Words such as “truncated” make it another law, and “conditionally” another independence.
            del self.distributions[stated:], self.independences[apart:]
            self.remarks += [given.spelling] * is_by_mean

    def _add_statements(self, given: Node, lawful: list[Node]) -> None:
        if given.kind in ("logic", "condition"):
            self._add_conditional(given)
            return
        found = [(word, _as_range(each, given)) for word, each in statements(given)]
        if _picks_entries([each for _, each in found]) or any(
            word in ("if", "else", "or") or is_qualifier(word.removeprefix("text ")) for word, _ in found
        ):
            self.remarks.append(given.spelling)
            return
        for word, statement in found:
            if word.startswith("text"):
                subjects = lawful or [each.items("relation")[0] for _, each in found]
                self._add_words(word.removeprefix("text "), [each for each in subjects if stem(each)])
            if statement.kind == "relation":
                self._add_chain(statement, [each for _, each in found])
            elif statement.kind == "join":
                self.constraints.append(statement)
            elif (
                statement.kind != "mark"
                and word != "for"
                and not any(each.startswith("text") for each, _ in found)
            ):
                self.remarks.append(statement.spelling)

    @property
    def relates_events(self) -> bool:
        """Whether a given leaves some combination of events no probability."""
        sides = [side for each in self.constraints for side in each.parts]
        is_certain = any(side.text in ("0", "1") and side.kind == "number" for side in sides)
        return any(side.kind == "join" or side.text == "subset" for side in sides) or (
            is_certain and any(side.items("term")[0].word in PROBABILITIES for side in sides)
        )

    def _add_words(self, words: str, subjects: list[Node]) -> None:
        meaning = _SAID.get(" ".join(sorted(set(words.split()) - IDLE_WORDS)))
        if meaning == "perp" and len(subjects) == 1:  # the members of one family
            self.independences.append(relation(subjects[0], "perp", subjects[0]))
        elif meaning == "perp" and subjects:
            earlier = (joined("list", subjects[:place]) for place in range(1, len(subjects)))
            self.independences += map(relation, earlier, repeat("perp"), subjects[1:])
        elif meaning == "apart" and len(subjects) > 1:
            meets = (
                Node("join", "", (first, Node("mark", "and"), second))
                for first, second in combinations(subjects, 2)
            )
            self.constraints += [relation(each, "=", Node("name", r"\emptyset")) for each in meets]
        elif meaning == "symmetric" and subjects:
            transpose = Node("script", "^", (Node("name", r"\top"),))
            self.constraints += [
                relation(each, "=", Node("piece", "", (each.base, *each.scripts, transpose)))
                for each in subjects
            ]
        elif meaning in ("succ", "succeq") and subjects:
            self.constraints += [relation(each, meaning, Node("number", "0")) for each in subjects]
        else:
            self.remarks.append(words)

    def _add_conditional(self, given: Node) -> None:
        first, _, last = given.parts[0], *given.parts[-2:]
        signs = [part.text for side in (first, last) for part in side.items("relation")[1::2]]
        if given.kind == "condition" and signs == ["perp"]:
            self.independences.append(given)
        else:
            self.constraints.append(given)

    def _add_chain(self, chain: Node, neighbours: list[Node]) -> None:
        subject = chain.parts[0]
        for left, sign, right in links(chain):
            if sign == "=:":
                left, sign, right = right, ":=", left
            if sign == "in":
                self.memberships += memberships(subject if self._defines(subject) else left, right)
            elif sign == "perp":
                self.independences.append(relation(left, sign, right))
            elif sign == "to":
                self.remarks += [] if len(neighbours) > 1 else [chain.spelling]
            elif sign == "=" and (named := _named_moment(left, right)) and not self._defines(named[0]):
                self.definitions.append(named)
                self.moments.append(left)
            elif sign in (":=", "=") and _names_event(left, right):
                self.events.append((left, right))
            elif sign == "stands" or (sign in (":=", "=") and left is subject and _is_phrase(left, sign)):
                self.phrases.append((left, right))
            elif sign in (":=", "=") and self._is_definition(left, sign, right, left is subject):
                self.definitions.append((left, right))
            elif sign == ":=" and stem(left) and left in pieces(right):  # an update, not an equation
                self.remarks.append(chain.spelling)
            else:
                self.constraints.append(relation(left, "=" if sign == ":=" else sign, right))
        if len(neighbours) == 2 and chain is neighbours[0] and all(map(is_condition, neighbours)):
            first, second = neighbours  # 0 < a, b < 1
            if (
                first.parts[0].kind == second.parts[-1].kind == "number"
                and len(first.parts + second.parts) == 6
            ):
                self.constraints.append(joined("relation", [first.parts[2], *second.parts[1:]]))
                self.constraints.append(joined("relation", [*first.parts[:2], second.parts[0]]))

    def _defines(self, node: Node) -> bool:
        return any(left == node for left, _ in (*self.definitions, *self.phrases))

    def _is_definition(self, left: Node, sign: str, right: Node, is_first: bool) -> bool:
        parts = call_parts(left)
        if parts is None or self._defines(left) or (sign == "=" and not is_first):
            return False
        head, bracket = parts
        if not _only_names(head, bracket, sign):
            return False
        if bracket is None:
            return not any(_is_same_name(each, head) for each in pieces(right))
        inside = [each for _, each in arguments(bracket)]
        if head.word in EXPECTATIONS:
            has_capital = any(map(str.isupper, letters(bracket)))
            return head.word in ("E", "V") and bracket.base.text == "((" and not has_capital
        if head.word in WITH_DENSITY and any(called.word == head.word for called, _ in calls(right)):
            is_density = sign == ":=" and (
                head.word == "p"
                or any(each.kind == "relation" and each.parts[1].text == "to" for each in inside)
            )
            return is_density or any(each.items("term")[0].word == head.word for each, _ in self.definitions)
        if head.word in PROBABILITIES or (
            head.word == "p" and not letters(right)
        ):  # P(y = 1 | x) = σ(x) defines, but P(A) = p only constrains
            values = [each.items("relation")[-1] for each in inside]
            return any(name and not name.is_capital for name in map(stem, values)) and bool(letters(right))
        named = all(stem(each.items("relation")[0]) or each.is_dots for each in inside)
        if sign == "=" and not any(letters(each.base) & letters(right) for each in inside):
            is_known = head.word in _KNOWN or any(own.parts[:1] == (head,) for own, _ in self.definitions)
            if (is_known and head.word != "p") or (len(inside) == 1 and _is_place(inside[0])):
                return False  # an equation for its argument
        named &= len(set(inside)) == len(inside)
        return named and (sign == ":=" or head.word not in _BUILT_IN)


def _as_range(statement: Node, given: Node) -> Node:
    """Beside an entry xᵢ, 1 ≤ i ≤ m says what i = 1, …, m does."""
    if statement.kind != "relation" or [each.text for each in statement.parts[1::2]] != ["<=", "<="]:
        return statement
    first, index, last = statement.parts[::2]
    if first.kind != "number" or not any(each.script("_") == index for each in pieces(given)):
        return statement
    listed = Node("list", "", (first, Node("name", r"\dots"), last))
    return relation(index, "in", Node("brackets", "setset", (listed,)))


def _picks_entries(found: Sequence[Node]) -> bool:
    """Whether a given is about some entries only, as Aᵢⱼ = 0 for i ≠ j is. A range such as i ≥ 1 leaves none out."""
    relations = [each for each in found if each.kind == "relation"]
    subscripts = (own.script("_") for each in relations for own in pieces(each.parts[0]))
    indices = {letter for each in subscripts if each for letter in letters(each)}
    return any(
        (sign in _ORDERS or (sign == "in" and _starts_late(right)))
        and any(side.kind == "name" and side.text in indices for side in (left, right))
        and not any(each.script("_") for each in pieces(condition))
        and (sign, right.spelling) not in ((">=", "0"), (">=", "1"), (">", "0"))
        for condition in relations
        if len(condition.parts) == 3
        for left, sign, right in links(condition)
    )


def _starts_late(members: Node) -> bool:
    first = members.parts[0].operands("list")[0] if members.text == "setset" else members
    return first.kind == "number" and first.text not in ("0", "1")


def _only_names(head: Node, bracket: Node | None, sign: str) -> bool:
    """Whether the scripts on a left side belong to its name. x³ = 8 and n! = 6 do not give x and n."""
    name = stem(head) or Name("")
    is_scale = sign == ":=" or name.letter in _SCALES
    return all(each.text == "_" for each in (bracket.scripts if bracket else ())) and all(
        each.text in ("_", "'")
        or (
            each.text == "^"
            and (
                superscript_label(power := each.parts[0])
                or superscript_index(power)
                or (power == Node("number", "2") and is_scale)
            )
        )
        for each in head.scripts
    )


def _is_place(argument: Node) -> bool:
    """f(a) = 0 and f(x₀) = 0 give one value of f, and f(x) = 0 gives them all."""
    return argument.word in ("a", "b", "c") or any(
        each.spelling in ("_0", "^*", r"^\star") for each in argument.scripts
    )


def _names_event(left: Node, right: Node) -> bool:
    is_braced = right.text == "setset" and right.parts[0].kind in ("relation", "join")
    return bool((name := stem(left)) and name.is_capital and (is_braced or right.bare.kind == "join")) and (
        left not in right.walk()
    )


def _is_phrase(left: Node, sign: str) -> bool:
    first, *others = left.items("term")
    if first.kind == "fraction":
        above, below = (each.items("term") for each in first.parts[:2])
        return below[0].word in ("d", r"\partial") and len(below) > 1 and len(above) + len(others) > 1
    is_moment = sign == ":=" and first.word in EXPECTATIONS and len(first.word) > 1
    return bool(others) and (
        first.word in (r"\nabla", r"\partial")
        or is_moment
        or (Node("mark", "'") in first.scripts and len(others) == 1 and others[0].text == "((")
        or (first == Node("name", "Delta") and len(others) == 1 and bool(stem(others[0])))
    )


def memberships(target: Node, within: Node) -> list[tuple[Node, Node]]:
    """(x, y) ∈ A × B is two."""
    members, parts = target.bare.operands("list"), within.items("term")
    if len(members) == 1 or target.kind != "brackets":
        return [(target, within)]
    if len(parts) == 2 * len(members) - 1:
        return list(zip(members, parts[::2], strict=True))
    is_power = within.script("^") == Node("number", str(len(members)))
    return [(each, within.base) for each in members] if is_power else [(target, within)]


def _named_moment(left: Node, right: Node) -> tuple[Node, Node] | None:
    """E[X] = μ says what μ is, and Var(X) = σ² what σ is."""
    is_moment = left.kind == "term" and len(left.parts) == 2 and left.parts[0].word in EXPECTATIONS
    is_name = stem(right) and (right.script("^") or Node("number", "2")).text == "2"
    is_plain = is_name and not letters(right.base) & letters(left)
    has_index = any(piece.script("_") for piece in pieces(left))
    return (right, left) if is_moment and is_plain and not has_index else None


def pieces(node: Node) -> Iterator[Node]:
    """Every name with its accents and scripts, and never the bare name under them."""
    if stem(node):
        yield node
    for part in node.scripts if stem(node) else node.parts:
        yield from pieces(part)


def calls(node: Node) -> Iterator[tuple[Node, Node]]:
    """Every name that a round or square bracket follows, with that bracket."""
    for term in node.walk():
        for head, after in pairwise(term.parts if term.kind == "term" else ()):
            if stem(head) and after.base.kind == "brackets" and after.base.text in ("((", "[[", "setset"):
                yield head, after
            elif head.word in EXPECTATIONS and len(head.word) > 1 and stem(after):  # Var X
                yield head, Node("brackets", "((", (after,))


def _is_same_name(node: Node, head: Node) -> bool:
    same_index = superscript_index(node.script("^") or node) == superscript_index(head.script("^") or head)
    same_label = superscript_label(node.script("^") or Node("")) == superscript_label(
        head.script("^") or Node("")
    )
    primes = [sum(each.text == "'" for each in piece.scripts) for piece in (node, head)]
    is_same = stem(node) == stem(head) and node.script("_") == head.script("_")
    return is_same and same_index and same_label and primes[0] >= primes[1]


def ends(subject: Node, facts: Facts) -> tuple[Node, Node] | None:
    """The first and last member that have a law: of X₁, …, Xₙ, of X₁, X₂, X₃, or of Xᵢ for i = 1, …, n."""
    index = subject.script("_")
    subjects = (left.items("condition")[0] for left, _ in facts.distributions)
    kin = [each.script("_") or each for each in subjects if each.base == subject.base]
    if kin[1:]:
        counts = [Node("number", str(count)) for count in range(1, len(kin) + 1)]
        return (counts[0], counts[-1]) if set(kin) == set(counts) else None
    for domain in (domain for target, domain in facts.memberships if target == index):
        listed = domain.parts[0].operands("list") if domain.text == "setset" else []
        if len(listed) > 2 and listed[-2].is_dots:
            return listed[0], listed[-1]
    for given in facts.nodes if index == ANY_INDEX else ():
        run = list[Node]()
        for item in (each for each in flattened(given.bare) if each.kind != "mark"):
            first, *rest = item.items("relation")
            run = [*run, first] if first.is_dots or first.base == subject.base else []
            if rest[:1] == [Node("mark", "sim")] and any(each.is_dots for each in run):
                lower, upper = run[0].script("_"), run[-1].script("_")
                return (lower, upper) if lower and upper else None
    return None


def beside(subject: Node, facts: Facts) -> Iterator[Node]:
    """What is said beside the law of a subject, or of its index alone: the i ≤ 5 of Xᵢ ∼ N(0, 1) for i ≤ 5."""
    for laws, rest in map(split_laws, facts.nodes):
        if rest and (
            any(each.parts[0].operands("condition")[0] is subject for each in laws)
            or (not laws and rest.kind == "relation" and subject.script("_") in rest.parts)
        ):
            yield rest
