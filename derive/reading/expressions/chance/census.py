"""Which events and random variables a claim speaks of, from how they are written inside P, p, E and Var."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain

from sympy import Expr, S, Symbol

from derive.reading.errors import Unreadable
from derive.reading.expressions.chance.chances import (
    EVERYTHING,
    atoms,
    is_any_event,
    is_event,
    is_expectation,
    is_probability,
    sides,
    title,
)
from derive.reading.expressions.chance.distributions import DEVIATIONS, has_normal_law
from derive.reading.expressions.chance.laws import Laws
from derive.reading.expressions.chance.space import Space, Variable
from derive.reading.symbols import facts
from derive.reading.symbols.facts import WITH_DENSITY, pieces
from derive.reading.symbols.names import Name, is_small_latin, letters, stem
from derive.reading.symbols.scope import Scope
from derive.reading.symbols.survey import bound_by, is_series
from derive.reading.syntax import Node

_RIVALS = "one of the events"
_NOISES = ("epsilon", "varepsilon")
# Beside one that is random, so may the others of its kind be. The last are so beside any.
_KINDS = (set("uvxyz"), {"theta", "phi", "varphi", "psi"})
_DISTURBANCES = {"xi", "eta", "zeta", "Theta", "Lambda", "Xi"}


def key(node: Node, scope: Scope) -> str:
    """X, its value x, and another value x′ are one variable. X′ is another."""
    name = scope.reference(node).name
    name = name if name.is_capital else name.without("'")
    return str(name).lower() if not name.is_word else str(name)


@dataclass
class Census:
    """How each variable is written, in the order in which the chain rule takes them."""

    scope: Scope
    laws: Laws
    uses: dict[str, list[Node]] = field(default_factory=lambda: defaultdict(list))
    together: list[list[Node]] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)  # the variable of each such name that has no law
    parameters: set[str] = field(default_factory=set)  # the letters in the laws that are not random
    partitions: set[str] = field(default_factory=set)
    rivals: list[Node] = field(default_factory=list)  # events of which just one happens, as H and T
    counted: set[str] = field(default_factory=set)  # the variables that are known to be discrete
    continuous: set[str] = field(default_factory=set)
    variable_at: dict[Node, Node] = field(default_factory=dict)  # the X of each k in X = k

    def is_random(self, node: Node) -> bool:
        under = self.scope.survey.facts.pieces_under(node)
        return any((name := stem(each)) and name.plain in self.laws.stems for each in under)

    def is_inside_mean(self, node: Node) -> bool:
        means = (call[1] for call in self.scope.survey.calls if is_expectation(*call, self.scope))
        return any(each is node for bracket in means for each in bracket.walk())

    def key(self, atom: Node) -> str | None:
        subject = atom.items("relation")[0]
        if stem(subject) is None or (
            atom.kind == "relation" and (len(atom.parts) != 3 or atom.parts[1].text not in ("=", "!="))
        ):
            return None
        reference, survey = self.scope.reference(subject), self.scope.survey
        is_made = stem(subject) in survey.defined - survey.functions and any(
            each.is_capital
            for body in survey.facts.bodies_under(subject)
            for each in filter(None, map(stem, pieces(body)))
        )
        is_set = atom is not subject and reference.name.letter in self.parameters  # as in P(X > 0 | θ = 2)
        if is_made or is_set or self.laws.is_mentioned(subject.base):
            return None
        is_variance = atom is subject and subject.word in DEVIATIONS
        is_variance &= not any(subject.base in group for group in self.together)  # p(σ²) is not p(σ)
        if reference.rest and not (is_variance and reference.rest[0].spelling == "^2"):
            return None
        if atom in self.rivals:
            return _RIVALS
        if atom is subject and is_event(atom) and stem(atom) not in self.laws.stems:
            return reference.name.letter if reference.name.letter in self.partitions else title(atom)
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
        written = [sides(*call, self.scope) for call in calls]
        means = (call[1] for call in survey.calls if is_expectation(*call, self.scope))
        for mean in means:
            if any(map(is_event, atoms(mean.base.parts[0].items("condition")[-1]))):
                _, known = sides(Node("name", "E"), mean, self.scope)
                written.append(([], [each for each in known if not self.is_random(each)]))
        self.together = [
            [atom for node in (*given, *asked) for atom in atoms(node)] for asked, given in written
        ]
        self._find_partitions()
        equations = (atom.parts for group in self.together for atom in group if atom.kind == "relation")
        self.variable_at = {parts[2]: parts[0] for parts in equations if parts[1].text == "="}
        meets = [side for each in survey.facts.constraints for side in each.parts if side.kind == "join"]
        independent = [each for node in survey.facts.independences for each in atoms(_given_first(node))]
        self._find_rivals([*self.together, independent, [atom for each in meets for atom in atoms(each)]])
        headed = zip(self.together, calls, strict=False)
        stated = [group for group, (head, _) in headed if not survey.is_in_claim(head)]
        conditions = [atom for _, given in written for node in given for atom in atoms(node)]
        ranked = sorted(stated, key=len)
        first = [atom for group in ranked for atom in group]
        leading = [atom for atom in conditions if any(atom is each for each in first)]
        for atom in chain(independent, leading, first, conditions, *self.together, *map(atoms, meets)):
            if name := self.key(atom):
                self.uses[name].append(atom)
        for name in sorted(self.labels.values()):
            self.uses.setdefault(name, [])
        found = {name: self._variable(name, uses) for name, uses in self.uses.items()}
        space = Space(self.scope, found, self.counted, self.continuous)
        signs = {node.text for node in survey.claim.walk() if node.kind == "mark"}
        space.is_closed = bool(signs & {"<", ">", "!=", "iff", "implies"}) or survey.facts.relates_events
        space.is_ordered = bool(signs & {"<", ">", "<=", ">=", "!=", "in", "notin"})
        variables = list(space.variables.values())
        # A model's densities come with independences that are rarely written down.
        is_model = len(variables) > 2 and not all(each.outcomes for each in variables)
        if is_model and self.scope.choose.excuse(
            "independent", "some of its variables are independent, which is not given"
        ):
            for variable in variables:
                variable.unrelated = set(variables)
        return space

    def _find_random(self) -> None:
        scope, survey = self.scope, self.scope.survey
        means = [
            sides(Node("name", "E"), call[1], scope) for call in survey.calls if is_expectation(*call, scope)
        ]
        chances = [call for call in survey.calls if is_probability(*call, scope)]
        asked = ((head, side) for head, bracket in chances for side in sides(head, bracket, scope))
        found = [(head, atom) for head, side in asked for node in side for atom in atoms(node)]
        events = {atom for head, atom in found if head.word != "p" and is_event(atom)}
        inside = [each for subjects, _ in means for each in subjects]
        alone = {name.plain for node in inside if (name := self._averaged(node))}
        alone |= self._varying_conditions()
        alone |= {  # the 𝒟 of E[E[θ | 𝒟]]
            name.plain
            for head, bracket in survey.calls
            if is_expectation(head, bracket, scope) and self.is_inside_mean(head) and not self.laws.letters
            for node in sides(Node("name", "E"), bracket, scope)[1]
            if (name := stem(node)) and is_event(node) and node not in events
        }
        inside += [atom for _, given in means for node in given for atom in atoms(node) if atom not in events]
        relations = (atom for _, atom in found if atom.kind == "relation" and atom.parts[1].text != "to")
        compared = [atom for atom in relations if self.key(atom) is None or is_event(atom.parts[2])]
        lone = (self._averaged(atom.parts[0]) for atom in compared if len(letters(atom)) == 1)
        alone |= {name.plain for name in lone if name}
        stated = [left.operands("condition") for left, _ in survey.facts.distributions]
        parameters = {stem(each) for _, right in survey.facts.distributions for each in pieces(right)}
        families = [right for _, right in survey.facts.distributions]
        families += [body for each in families for body in survey.facts.bodies_under(each)]
        self.laws.stems |= {  # P(θ = 0) gives a parameter a law of its own
            name.plain
            for call in chances
            for node in sides(*call, scope)[0]
            for atom in atoms(node)
            if atom.kind == "relation" and atom.parts[1].text == "=" and not letters(atom.parts[2])
            if (name := stem(atom.parts[0])) and name in parameters
        }
        parameters -= {stem(each) for _, *bar in stated for side in bar for each in pieces(side)}
        for piece in survey.facts.pieces_under(*inside, *compared):
            name = stem(piece) or Name("")
            if piece in events and any(piece is each for call in chances for each in sides(*call, scope)[0]):
                continue  # the A of E[P(A | X)]
            is_number = (
                survey.rank(name) < 2 and name.letter not in survey.size_letters and name not in parameters
            )
            is_capital = (
                len(name.letter) == 1 and name.is_capital and name in survey.variables - survey.declared
            )
            if is_capital and is_number and name.plain not in alone and self._is_constant(name):
                continue
            if name.plain in alone or (is_number and (is_capital or piece.word in _NOISES)):
                self.laws.stems.add(name.plain)
        raised = [each.script("^") for each in survey.nodes]
        operators = [each for node in survey.nodes if node.kind == "term" for each in node.parts[:-1]]
        capitals = (each for node in inside for each in pieces(node) if each.word == "E")
        means_only = all(any(each is one for one in operators) for each in capitals)
        signs = {*[Name("E")] * means_only, *[Name("T")] * (Node("name", "T") in raised)}  # and a transpose
        self.laws.stems -= {name.plain for name in survey.defined} | signs - alone
        for subject, *_ in stated:
            names = [
                name for each in pieces(subject.base if stem(subject) else subject) if (name := stem(each))
            ]
            lawful_names = (
                n for n in names if len(names) == 1 or n.is_capital or n.letter in self.laws.letters
            )
            self.laws.stems |= {name.plain for name in lawful_names if name not in survey.defined}
        self.laws.random |= {name.letter for name in self.laws.stems}
        self._find_likely([each for subjects, _ in means for node in subjects for each in pieces(node)])
        self.parameters = set().union(*map(letters, families)) - self.laws.random
        lawful = {scope.table[each].label for each in self.laws.givens}
        for piece in (
            each for each in survey.pieces if (name := stem(each)) and name.plain in self.laws.stems
        ):
            reference = scope.reference(piece)
            if str(reference.name) not in lawful and reference.name.letter in self.laws.letters:
                if self._is_constant_kin(piece) or scope.knows(reference.name, len(reference.indices)):
                    continue
                scope.caveats.minor_doubt(f"no law is given for {piece.spelling}")
            elif piece.word == "I" and piece.scripts and str(reference.name) not in lawful:
                scope.caveats.minor_doubt(f"{piece.spelling} may be an indicator, and has no definition")
            elif piece.word == "Z" and str(reference.name) not in lawful and has_normal_law(scope):
                scope.caveats.minor_doubt("Z may be a standard normal variable: give its law with ∼")
            is_whole = (
                not reference.indices and Symbol(str(reference.name), real=True) not in self.laws.givens
            )
            if str(reference.name) not in lawful or (
                is_whole
                and any(piece is each for node in inside for each in node.walk())
                and piece in [each for subjects, _ in means for node in subjects for each in pieces(node)]
                and not survey.rank(reference.name)
            ):
                is_twin = "'" in reference.name.marks and any(
                    piece in pieces(node) for subjects, _ in means for node in subjects
                )
                self.labels[str(reference.name)] = (
                    str(reference.name).lower() if is_twin else key(piece, scope)
                )
        self._doubt_idle_densities()

    def _find_likely(self, averaged: list[Node]) -> None:
        """An estimate is random, and so is a y beside a random x, unless it also stands outside the means."""
        scope, survey = self.scope, self.scope.survey
        random = self.laws.random & set(map(survey.letter, averaged))
        likely = set().union(_DISTURBANCES, *(each for each in _KINDS if each & random)) - self.laws.random
        parameters = {letter for _, family in survey.facts.distributions for letter in letters(family)}
        for piece in averaged:
            name = (stem(piece) or Name("")).plain
            is_estimate = piece.base.kind == "accent" and piece.base.text == "hat"
            is_error = name == Name("e") and piece.script("_")
            is_known = name in self.laws.stems or any(name == each.plain for each in survey.defined)
            if is_known or not (is_estimate or is_error or name.letter in likely - parameters):
                continue
            own = (each for each in survey.pieces if (other := stem(each)) and other.plain == name)
            way = f"{piece.spelling} is a constant: declare it as a real number"
            if all(map(self.is_inside_mean, own)) and not scope.choose.excuse(("constant", name), way):
                self.laws.stems.add(name)
                self.laws.random.add(name.letter)
            elif not survey.facts.distributions:
                scope.caveats.note(f"{name} is not random")

    def _is_constant(self, name: Name) -> bool:
        """The C of E[CX] has no law, and is not one of the letters that are kept for variables."""
        way = f"{name.letter} is a constant: write it as a small letter"
        return name.letter not in {*"UVWXYZ", *self.laws.letters} and self.scope.choose.excuse(
            ("constant", name.letter), way
        )

    def _varying_conditions(self) -> set[Name]:
        """A condition that all the means of a claim share may be a constant. One that only some have is random."""
        scope, survey = self.scope, self.scope.survey
        conditions = [
            {atom for node in sides(Node("name", "E"), bracket, scope)[1] for atom in atoms(node)}
            for head, bracket in survey.calls
            if is_expectation(head, bracket, scope) and survey.is_in_claim(head)
        ]
        in_laws = {
            each.lower() for law in survey.facts.distributions for side in law for each in letters(side)
        }
        unshared = set().union(*conditions).difference(set.intersection(*conditions) if conditions else ())
        stems = (stem(atom) for atom in unshared if not is_event(atom))
        found = {name.plain for name in stems if name and name.letter not in in_laws}
        if found and (survey.facts.definitions or survey.facts.distributions):
            scope.caveats.minor_doubt(f"nothing says how the law depends on {min(map(str, found))}")
        return found

    def _averaged(self, node: Node) -> Name | None:
        """The name that a quantity must owe its randomness to. In sˣ, the exponent may be what is random."""
        name, exponent = stem(node), node.script("^")
        if exponent and (
            node.word == "e" or any(map(is_event, pieces(exponent))) or self.laws.is_mentioned(exponent)
        ):
            return None
        return None if name in self.scope.survey.defined else name

    def _is_constant_kin(self, piece: Node) -> bool:
        """Beside a random μ, a μ₀ is a number, and so is any other that only serves as a parameter."""
        name, stated = self.scope.reference(piece).name, self.scope.survey.facts.distributions
        given, parameters = (
            {self.scope.reference(each).name for law in stated for each in pieces(law[side])}
            for side in (0, 1)
        )
        return not name.is_capital and name not in given and (name in parameters or "_0" in name.marks)

    def _doubt_idle_densities(self) -> None:
        """A density that is written out is not taken for the law of its variable."""
        survey = self.scope.survey
        defined = {tuple(left.items("term")) for left, _ in survey.facts.phrases}
        needs_law = any(
            call not in defined and (is_expectation(*call, self.scope) or is_probability(*call, self.scope))
            for each in (survey.claim, *survey.facts.bodies_under(survey.claim))
            for call in facts.calls(each)
        )
        for left, _ in survey.facts.definitions if self.labels and needs_law else ():
            head = left.items("term")[0]
            is_density = head.word in (*WITH_DENSITY, "f", "F", "pi") and stem(head) in survey.functions
            is_idle = head.word not in ("f", "F") or head.scripts or head.word not in letters(survey.claim)
            is_random = {each.lower() for each in letters(left)} & set(self.labels.values())
            if is_density and is_idle and is_random:
                self.scope.caveats.minor_doubt(f"{left.spelling} is not taken for a law: give one with ∼")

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
            certain = {Node("number", "1"), Node("name", EVERYTHING)}
            wholes = [each for each in survey.facts.constraints if certain & set(each.parts)]
            is_called = any("partition" in each for each in survey.facts.remarks)
            said = is_called or any(letter in letters(each) for each in wholes)
            may_guess = said or self._has_company(letter, survey.letter)
            ways = (f"the events {letter} are a partition", f"the events {letter} are any events")
            if any(is_small_latin(each) for each in subscripts) and not may_guess:
                if any(is_series(node) or bound_by(node) for node in survey.nodes if not stem(node)):
                    raise Unreadable(f"nothing says that the events {letter} are a partition")
                self.scope.caveats.doubt(f"nothing says how the events {letter} are related")
            elif any(is_small_latin(each) for each in subscripts):
                self.scope.caveats.note(ways[0])
                self.scope.caveats.doubts += [f"nothing says that the events {letter} are a partition"] * (
                    mixed and not said
                )
                self.partitions.add(letter)
            elif len(subscripts) > 1 and all(each.text.isdigit() for each in subscripts):
                is_partition = is_called or (
                    not mixed
                    and (said or self.scope.choose.excuse(("partition", letter), ways[0], passes=may_guess))
                )
                self.partitions |= {letter} if is_partition else set()

    def _find_rivals(self, groups: list[list[Node]]) -> None:
        """Events with telling names that never meet, such as spam and ham, may be the outcomes of one trial."""
        events = (atom for group in groups for atom in group if is_event(atom))
        named = dict.fromkeys(atom for atom in events if self.key(atom) == title(atom) and not atom.scripts)
        found = _apart(list(named), groups)
        if len(found) > 1 and sum(not is_any_event(each) for each in named) > 3:  # there may be two trials
            self.scope.caveats.minor_doubt("nothing says which of its events are complements")
        way = f"just one of {', '.join(map(title, found))} happens: say so with their complements"
        is_telling = self.scope.survey.facts.constraints or not all(map(is_any_event, found))
        if len(found) > 1 and is_telling and self.scope.choose.excuse("rivals", way):
            self.rivals = found

    def _has_company(self, name: str, naming: Callable[[Node], str | None]) -> bool:
        """Beside another variable, as in Bayes' rule, its outcomes may be guessed. Alone, the claim is that guess."""
        groups = ({naming(atom) for atom in group} for group in self.together)
        return any(name in group and len(group) > 1 for group in groups)

    def _stated_chances(self, name: str) -> dict[Expr, Expr]:
        """The numbers that givens such as P(X = 2) = 0.3 put on a variable's values."""
        found, scope = {}, self.scope
        for left, mark, right in (
            link for each in scope.survey.facts.constraints for link in facts.links(each)
        ):
            head, bracket = facts.call_parts(left) or (left, None)
            if mark == "=" and bracket and not letters(right) and not head.scripts and not bracket.scripts:
                event = bracket.parts[0]
                is_value = event.kind == "relation" and event.parts[1].text == "=" and self.key(event) == name
                if is_value and is_probability(head, bracket, scope):
                    found[scope.scalar(event.parts[2])] = scope.scalar(right)
        return found

    def _variable(self, name: str, uses: list[Node]) -> Variable:
        scope = self.scope
        if name == _RIVALS:
            return Variable(name, {S(count): title(each) for count, each in enumerate(self.rivals)})
        if name in self.partitions:
            subscripts = {each.script("_") or each for each in uses}
            if all(each.text.isdigit() for each in subscripts):
                return Variable(
                    name,
                    {S(count): f"{name}_{count}" for count in sorted(int(each.text) for each in subscripts)},
                )
            return Variable(name, span=scope.shapes.unknown())
        are_events = uses and all(each.kind != "relation" and is_event(each) for each in uses)
        if are_events and name not in self.labels.values():
            is_sure = name == "S" and scope.choose.excuse("sure", r"S is the sample space: write \Omega")
            return Variable(name, {S.One: name} if is_sure else {S.One: name, S.Zero: f"not {name}"})
        subjects = [each.items("relation")[0] for each in uses]
        spellings = [name, name.upper(), *(str(scope.reference(each).name) for each in subjects)]
        domain = next(
            filter(None, (scope.granted.domains.get(Symbol(each, real=True)) for each in spellings)), None
        )
        targets = [each.parts[2] for each in uses if each.kind == "relation"]
        numbers = {scope.scalar(each) for each in targets if not letters(each)}
        if domain and domain.values:
            return Variable(name, {value: f"{name} = {value}" for value in reversed(domain.values)})
        if domain and domain.integer:
            return Variable(name, span=(domain.lower, domain.upper))
        if numbers and len(uses) == sum(not letters(each) for each in targets):
            stated = self._stated_chances(name)
            total = sum(stated.values()) if stated.keys() == numbers else None
            is_binary = numbers <= {0, 1} or numbers == {-1, 1}
            if total == 1 and len(numbers) > 1:
                scope.caveats.note(f"{name} has only the values whose chances are given")
            elif (
                is_binary
                and (total is None if len(numbers) > 1 else name not in self.labels.values())
                and (
                    self._has_company(name, self.key)
                    or scope.choose.excuse(
                        ("binary", name), f"{subjects[0].spelling} has two values: declare them"
                    )
                )
            ):
                scope.caveats.note(f"{name} has two values")
                numbers |= {S.Zero, S.One} if len(numbers) == 1 else set()
            else:
                scope.caveats.doubt(f"nothing says which values {name} takes")
                numbers |= {min(numbers) - 1, *[max(numbers) + S.Half] * (name in self.labels.values())}
            return Variable(name, {value: f"{name} = {value}" for value in sorted(numbers, reverse=True)})
        if numbers:
            scope.caveats.doubt(f"nothing says which values {name} takes")
        nodes, letter = scope.survey.nodes, scope.survey.letter
        counted = {letter(each) for node in nodes if node.script("^") for each in bound_by(node)}
        bound = {letter(each).lower() for node in nodes if is_series(node) for each in bound_by(node)}
        self.counted |= {name} & bound
        if {name, name.upper()} & {
            scope.survey.letter(target) for target, _ in scope.survey.facts.memberships
        }:
            self.continuous.add(name)
        is_label = name in counted or any(
            not stem(each) or key(each, scope) != name or each.scripts for each in targets
        )
        return Variable(name, span=scope.shapes.unknown(), has_values=not is_label)


def _apart(events: list[Node], groups: list[list[Node]]) -> list[Node]:
    """As many as can be found of which no two stand in one group."""
    found: list[Node] = []
    for start in events:
        own = [start]
        for event in events:
            own += [event] * (not any(event in group and each in group for group in groups for each in own))
        found = max(found, own, key=len)
    return found


def _given_first(independence: Node) -> Node:
    statement, *given = independence.operands("condition")
    return Node("list", "", (*given, *(side for link in facts.links(statement) for side in link[::2])))
