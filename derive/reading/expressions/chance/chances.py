"""Which events and random variables a claim speaks of, from how they are written inside P, p, E and Var."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from sympy import S, Symbol

from derive.reading.errors import Unreadable
from derive.reading.expressions import calculus
from derive.reading.expressions.chance.space import Space, Variable
from derive.reading.symbols import facts
from derive.reading.symbols.facts import EXPECTATIONS, PROBABILITIES, arguments, pieces
from derive.reading.symbols.names import is_small_latin, letters, stem
from derive.reading.symbols.scope import Scope
from derive.reading.symbols.survey import bound_by
from derive.reading.syntax import Node, joined

EVERYTHING, NOTHING = "Omega", r"\emptyset"
_COMPLEMENTS = ("^c", "^C", r"^\complement", "'")
_NOISES = ("epsilon", "varepsilon")


def complement(node: Node) -> Node | None:
    """The event that a node negates, if it does."""
    if node == Node("name", "test -"):
        return Node("name", "test +")
    if node.scripts and node.scripts[-1].spelling in ("^-", "_-") and is_event(node):  # a test is T⁺ or T⁻
        return node.with_part(node.scripts[-1].parts[0], Node("name", "mark +"))
    if node.kind == "term" and node.parts[0].word == r"\neg":
        return joined("term", node.parts[1:])
    if (
        node.scripts
        and node.scripts[-1].spelling in _COMPLEMENTS
        and (node.base.kind == "brackets" or is_event(node))
    ):
        return joined("piece", node.parts[:-1])
    if (
        node.base.kind == "accent"
        and node.base.text == "bar"
        and (node.base.parts[0].kind != "name" or is_event(node))
    ):
        return joined("piece", [node.base.parts[0], *node.scripts])
    return None


def is_event(node: Node) -> bool:
    name = stem(node)
    return name is not None and (name.is_capital or name.is_word or name.letter.startswith("test "))


def atoms(node: Node) -> Iterator[Node]:
    """The smallest parts of an event: names, and relations such as X = x."""
    node = node.bare
    if inner := complement(node):
        yield from atoms(inner)
    elif node.kind in ("join", "list", "condition") or (
        node.kind == "term" and all(map(is_event, node.parts))
    ):
        for part in node.operands(node.kind):
            yield from atoms(part)
    elif node.kind == "brackets" and node.text == "setset":
        yield from atoms(node.parts[0])
    elif node.word not in (EVERYTHING, NOTHING):
        yield node


def sides(head: Node, bracket: Node) -> tuple[list[Node], list[Node]]:
    """What stands before the bar, and what is given. French authors write the given under the P."""
    found = arguments(bracket)
    bar = next((place for place, (mark, _) in enumerate(found) if mark == "|"), len(found))
    nodes, below = [node for _, node in found], head.script("_")
    is_label = below is None or {each.lower() for each in letters(below)} <= {
        each.lower() for each in letters(bracket)
    }
    is_label = is_label and (
        below is None or not all(is_event(each) for each in atoms(bracket.base.parts[0]))
    )
    return nodes[:bar], nodes[bar:] + ([] if is_label or below is None else [below])


def is_probability(head: Node, bracket: Node, scope: Scope) -> bool:
    """p(x) is a density, and p(1 − p) is a product."""
    name = stem(head)
    if (
        name is None
        or name.marks
        or head.script("^")
        or head.word not in (*PROBABILITIES, "p")
        or (name.bold and name in scope.survey.variables)
    ):
        return False
    content = bracket.base.parts[0]
    if head.word in ("p", "P") and content.kind not in ("condition", "list", "relation", "join"):
        is_one_name = all(stem(each) and not each.script("^") for each in atoms(content))
        return is_one_name and (head.word == "P" or name not in scope.survey.variables)
    return True


def is_expectation(head: Node, bracket: Node, scope: Scope) -> bool:
    name = stem(head)
    if name is None or name.marks or head.word not in EXPECTATIONS or name in scope.survey.functions:
        return False
    return len(head.word) > 1 or name not in scope.survey.variables or bracket.base.text == "[["


def key(node: Node, scope: Scope) -> str:
    """X, its value x, and another value x′ are one variable. So are all the Mₖ of a partition."""
    name = scope.reference(node).name.without("'")
    return str(name).lower() if not name.is_word else str(name)


@dataclass
class Census:
    """How each variable is written, in the order in which the chain rule takes them."""

    scope: Scope
    uses: dict[str, list[Node]] = field(default_factory=lambda: defaultdict(list))
    together: list[list[Node]] = field(default_factory=list)
    random: set[str] = field(default_factory=set)  # the letters that E and Var average over
    partitions: set[str] = field(default_factory=set)

    def key(self, atom: Node) -> str | None:
        subject = atom.items("relation")[0]
        if stem(subject) is None or (
            atom.kind == "relation" and (len(atom.parts) != 3 or atom.parts[1].text not in ("=", "!="))
        ):
            return None
        reference = self.scope.reference(subject)
        if reference.rest and not (atom is subject and reference.rest[0].spelling == "^2"):
            return None
        if atom is subject and is_event(atom) and reference.name.letter.lower() not in self.random:
            return reference.name.letter if reference.name.letter in self.partitions else atom.spelling
        if any(index.kind != "number" for index in reference.indices):
            return None
        return key(subject, self.scope) + "".join(f"_{index.text}" for index in reference.indices)

    def take(self) -> Space:
        survey = self.scope.survey
        calls = [
            (head, bracket) for head, bracket in survey.calls if is_probability(head, bracket, self.scope)
        ]
        calls = [call for call in calls if stem(call[0]) not in survey.functions]
        self._find_random()
        written = [sides(*call) for call in calls]
        self.together = [
            [atom for node in (*given, *asked) for atom in atoms(node)] for asked, given in written
        ]
        self._find_partitions()
        meets = [side for each in survey.facts.constraints for side in each.parts if side.kind == "join"]
        independent = [each for node in survey.facts.independences for each in atoms(_given_first(node))]
        stated = [
            group
            for group, (head, _) in zip(self.together, calls, strict=True)
            if not survey.is_in_claim(head)
        ]
        conditions = [atom for _, given in written for node in given for atom in atoms(node)]
        ranked = sorted(stated, key=len)
        first = [atom for group in ranked for atom in group]
        leading = [atom for atom in conditions if any(atom is each for each in first)]
        for atom in (
            *independent,
            *leading,
            *first,
            *conditions,
            *(atom for group in self.together for atom in group),
            *(atom for each in meets for atom in atoms(each)),
        ):
            if name := self.key(atom):
                self.uses[name].append(atom)
        for name in sorted(self.random):
            self.uses.setdefault(name, [])
        space = Space(self.scope, {name: self._variable(name, uses) for name, uses in self.uses.items()})
        signs = {node.text for node in survey.claim.walk() if node.kind == "mark"}
        space.is_closed = bool(signs & {"<", ">", "!=", "iff", "implies"}) or survey.facts.relates_events
        variables = list(space.variables.values())
        # A model's densities come with independences that are rarely written down.
        is_model = len(variables) > 2 and not all(each.outcomes for each in variables)
        if (
            is_model or (self.scope.is_prose and len(variables) > 1 and not stated)
        ) and self.scope.choose.excuse(
            "independent", "some of its variables are independent, which is not given"
        ):
            for variable in variables:
                variable.unrelated = set(variables)
        return space

    def _find_random(self) -> None:
        survey = self.scope.survey
        inside = [
            each
            for call in survey.calls
            if is_expectation(*call, self.scope)
            for _, each in arguments(call[1])
        ]
        inside += [
            atom.parts[0]
            for call in survey.calls
            if is_probability(*call, self.scope)
            for atom in atoms(call[1].base.parts[0])
            if atom.kind == "relation" and self.key(atom) is None
        ]
        lawful = {survey.letter(left.operands("condition")[0]) for left, _ in survey.facts.distributions}
        found = [piece for node in inside for piece in self._through_definitions(node)]
        alone = {survey.letter(node) for node in inside if stem(node) and stem(node) not in survey.defined}
        for piece in found:
            name = stem(piece)
            is_number = name is not None and survey.rank(name) < 2 and name.letter not in survey.size_letters
            is_capital = (
                len(piece.word) == 1 and piece.word.isupper() and name in survey.variables - survey.declared
            )
            if survey.letter(piece) in alone or (is_number and (is_capital or piece.word in _NOISES)):
                self.scope.random.add(survey.letter(piece))
        self.scope.random -= {name.letter for name in survey.defined} | {"E", "T"} - alone
        self.scope.random |= lawful
        self.random = {each.lower() for each in self.scope.random - lawful}

    def _through_definitions(self, node: Node) -> list[Node]:
        found, waiting = list(pieces(node)), list(self.scope.survey.facts.definitions)
        while ready := [each for each in waiting if stem(each[0].items("term")[0]) in map(stem, found)]:
            waiting = [each for each in waiting if each not in ready]
            found += [piece for _, body in ready for piece in pieces(body)]
        return found

    def _find_partitions(self) -> None:
        survey = self.scope.survey
        members: dict[str, set[Node]] = defaultdict(set)
        for atom in (atom for group in self.together for atom in group):
            if atom.kind == "piece" and is_event(atom) and (below := atom.script("_")):
                members[survey.letter(atom)].add(below)
        for letter, subscripts in members.items():
            mixed = any(
                len({each for each in group if survey.letter(each) == letter}) > 1 for group in self.together
            )
            wholes = [
                each
                for each in survey.facts.constraints
                if {Node("number", "1"), Node("name", EVERYTHING)} & set(each.parts)
            ]
            said = any(letter in letters(each) for each in wholes) or any(
                "partition" in each for each in survey.facts.remarks
            )
            ways = (f"the events {letter} are a partition", f"the events {letter} are any events")
            if any(is_small_latin(each) for each in subscripts):
                self.scope.notes.append(ways[0])
                self.scope.doubts += [f"nothing says that the events {letter} are a partition"] * (
                    mixed and not said
                )
                self.partitions.add(letter)
            elif len(subscripts) > 1 and all(each.text.isdigit() for each in subscripts):
                is_partition = said or (
                    not mixed and self.scope.choose(("partition", letter), *reversed(ways))
                )
                self.partitions |= {letter} if is_partition else set()

    def _variable(self, name: str, uses: list[Node]) -> Variable:
        scope = self.scope
        if name in self.partitions:
            subscripts = {each.script("_") or each for each in uses}
            if all(each.text.isdigit() for each in subscripts):
                return Variable(
                    name,
                    {S(count): f"{name}_{count}" for count in sorted(int(each.text) for each in subscripts)},
                )
            return Variable(name, span=scope.shapes.unknown())
        if (
            uses
            and all(each.kind != "relation" and is_event(each) for each in uses)
            and name not in self.random
        ):
            return Variable(name, {S.One: name, S.Zero: f"not {name}"})
        subjects = [each.items("relation")[0] for each in uses]
        spellings = [name, name.upper(), *(str(scope.reference(each).name) for each in subjects)]
        domain = next(filter(None, (scope.domains.get(Symbol(each, real=True)) for each in spellings)), None)
        targets = [each.parts[2] for each in uses if each.kind == "relation"]
        numbers = {scope.scalar(each) for each in targets if not letters(each)}
        if domain and domain.values:
            return Variable(name, {value: f"{name} = {value}" for value in reversed(domain.values)})
        if domain and domain.integer:
            return Variable(name, span=(domain.lower, domain.upper))
        if numbers and len(uses) == sum(not letters(each) for each in targets):
            if numbers <= {0, 1} or numbers == {-1, 1}:
                scope.notes.append(f"{name} has two values")
                numbers |= {S.Zero, S.One} if len(numbers) == 1 else set()
            else:
                scope.doubts.append(f"nothing says which values {name} takes")
                numbers.add(min(numbers) - 1)
            return Variable(name, {value: f"{name} = {value}" for value in sorted(numbers, reverse=True)})
        if numbers:
            scope.doubts.append(f"nothing says which values {name} takes")
        counted = {
            scope.survey.letter(each)
            for node in scope.survey.nodes
            if node.script("^")
            for each in bound_by(node)
        }
        is_label = name in counted or any(
            not stem(each) or key(each, scope) != name or each.scripts for each in targets
        )
        return Variable(name, span=scope.shapes.unknown(), has_values=not is_label)


def _given_first(independence: Node) -> Node:
    statement, *given = independence.operands("condition")
    return Node("list", "", (*given, *(side for link in facts.links(statement) for side in link[::2])))


def declare_independence(node: Node, census: Census, space: Space) -> bool:
    """Let the later variable not depend on the earlier, if no other variable precedes it."""
    statement, *given = node.operands("condition")
    groups = [
        {space.variables.get(census.key(atom) or "") for atom in atoms(each)} for each in statement.parts[::2]
    ]
    known = {space.variables.get(census.key(atom) or "") for each in given for atom in atoms(each)}
    if len(groups) != 2 or None in known.union(*groups):
        raise Unreadable(f"the independence {node.spelling} cannot be read")
    order = list(space.variables.values())
    earlier, later = sorted(
        ([each for each in order if each in group] for group in groups),
        key=lambda group: order.index(group[-1]),
    )
    if set(order[: order.index(later[0])]) != {*earlier, *known} or order.index(later[-1]) - order.index(
        later[0]
    ) >= len(later):
        return False
    for variable in later:
        variable.unrelated |= set(earlier)
    return True


def is_differentiated(scope: Scope) -> bool:
    """A law on finitely many outcomes has no slope in its parameters."""
    return any(
        node.word in (r"\nabla", r"\partial", "lim")
        or (node.kind == "fraction" and calculus.as_derivative(node))
        for node in scope.survey.nodes
    )
