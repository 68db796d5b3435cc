"""The laws among the givens, as one graph, and the questions that are put to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import combinations

import sympy
from sympy import Basic, Expr, Indexed, S, Symbol
from sympy.core.function import Application

from derive.algebra.binding import substitute
from derive.algebra.domains import POSITIVE
from derive.algebra.givens import Givens, arguments, free_names, head
from derive.algebra.operators import Slope, Unsupported, rebuild
from derive.algebra.primitives import sigmoid, softplus
from derive.algebra.rewriting import solving
from derive.alphabet import GREEK
from derive.probability import families
from derive.probability.families import Distribution
from derive.probability.questions import Law, Place, Question, Random, law, level_above, random
from derive.reading.errors import Unreadable
from derive.reading.expressions import conditions
from derive.reading.expressions.chance import distributions
from derive.reading.symbols.facts import beside, ends, pieces, statements
from derive.reading.symbols.names import Name, Slot, is_small_latin, letters, stem
from derive.reading.symbols.randomness import Fixed, RandomNames
from derive.reading.symbols.scope import Binding, Scope
from derive.reading.symbols.tensors import Span, Tensor
from derive.reading.syntax import Node

_NOWHERE_LEVEL = (sympy.exp, sympy.log, sympy.sin, sympy.cos, sympy.tan, sigmoid, softplus)


@dataclass(frozen=True)
class Given:
    """subject | conditions ∼ family"""

    subject: Node
    conditions: tuple[Node, ...]
    family: Node
    names: tuple[Expr, ...] = ()  # the variables whose law it fixes

    @property
    def is_dirichlet(self) -> bool:
        found = distributions.written(self.family)
        return found is not None and found.names[0].title == "Dir"


class Laws(RandomNames):
    givens: dict[Basic, list[Given]]

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope.survey, scope.table)
        self.scope = scope
        self.runs: dict[Basic, Span] = {}  # the members of a family that a law is stated for
        self.restricted: dict[Basic, str] = {}  # why a variable's law cannot be used as it stands

    # Which names are random

    def add(self, left: Node, right: Node) -> Given:
        subject, *bar = left.operands("condition")
        given = Given(subject, tuple(each for side in bar for each in side.operands("list")), right)
        if distributions.written(right) is None:
            raise Unreadable(f"the distribution {right.spelling} is not known")
        with self.general(subject):
            value = self.scope.value(subject)
        places = [each for each in arguments(value.entry) if isinstance(each, Symbol)]
        if isinstance(value.entry, Indexed) and len(set(places)) < len(places):
            raise Unreadable(f"a law is not read for a diagonal, such as {subject.spelling}")
        if bool(value.axes) != given.is_dirichlet:
            raise Unreadable(f"the law {right.spelling} is not known for {self.scope.shapes.describe(value)}")
        given = replace(given, names=tuple(self._subjects(given, value)))
        if distributions.is_squared_deviation(value.entry, self.scope):
            self.scope.granted.domains.setdefault(head(given.names[0]), POSITIVE)
        if isinstance(value.entry, Indexed) and (run := ends(subject, self.scope.survey.facts)):
            first, last = (self.scope.whole(each, "size") for each in run)
            self.scope.shapes.unify(self.scope.arrays[value.entry.base][0], (first, last))
            self.runs[value.entry.base] = first, last
        for name in given.names:
            self.givens[head(name)].append(given)
            self.letters.add(self.letter(name))
        return given

    def _subjects(self, given: Given, value: Tensor) -> list[Expr]:
        if isinstance(value.entry, Symbol | Indexed):
            return [value.entry]
        if value.axes and given.subject.kind == "brackets":
            listed = [self.scope.scalar(each) for each in given.subject.parts[0].operands("list")]
            if all(isinstance(each, Symbol) for each in listed):
                return listed
        table, written = self.scope.table, letters(given.family)
        found = [each for each in free_names(value.entry) if isinstance(each, Symbol | Indexed)]
        found = [each for each in found if not table.is_bound(each) and table[each].label not in written]
        capitals = [each for each in found if Name(table[each].label).is_capital]
        found = capitals or found
        if len(found) != 1 or self.names_in(value.entry) or value.axes or value.entry.has(sympy.Sum):
            raise Unreadable(f"the law of {given.subject.spelling} does not fix that of one new variable")
        return found

    def is_mentioned(self, node: Node) -> bool:
        """Whether it has a letter with a law, in either case, also through a definition."""
        return not self.scope.mentions(node).isdisjoint(each.lower() for each in self.letters)

    @contextmanager
    def unbound(self) -> Iterator[None]:
        """Under a sum or an integral over θ, the letter still names the variable."""
        outer = self.scope.bindings
        self.scope.bindings = {
            slot: each for slot, each in outer.items() if slot[0].letter not in self.letters
        }
        try:
            yield
        finally:
            self.scope.bindings = outer

    def inside_question(self, nodes: Sequence[Node]) -> AbstractContextManager[None]:
        """Under a sum or an integral over θ, a θ inside E or P may be the variable or that value."""
        valued = {name.letter for name, _ in self.scope.bindings}
        bound = valued & self.letters & set().union(*map(letters, nodes))
        if not bound:
            return nullcontext()
        ways = (
            f"inside E and P, {min(bound)} is random",
            f"inside E and P, {min(bound)} is the value that is bound",
        )
        return nullcontext() if self.scope.choose("bound", *ways) else self.unbound()

    def variable_of(self, node: Node) -> Tensor | None:
        """What a bare name stands for after a bar or in a density: θ is θ, and x is X if only that is random."""
        name = stem(node)
        options = [node]
        if name and not name.is_word:
            letter = next(each for each in node.walk() if each.kind == "name")
            options.append(node.with_part(letter, Node("name", name.other_case.letter)))
        with self.unbound():
            for option in options:
                if found := self.is_mentioned(option) and self._random(option):
                    return found
        return None

    def _random(self, node: Node) -> Tensor | None:
        scope, reference = self.scope, self.scope.survey.reference(node)
        is_family = reference and any(
            isinstance(each.names[0], Indexed) and scope.table[each.names[0]].label == str(reference.name)
            for own in self.givens.values()
            for each in own
        )
        is_whole = reference and is_family and not reference.indices and not reference.rest
        if (
            reference
            and is_whole
            and not scope.knows(reference.name)
            and not scope.survey.rank(reference.name)
        ):
            axis = scope.shapes.axis()
            return Tensor(scope.look_up(reference.name, [axis.symbol]).entry, axis)
        is_lawless = reference and reference.name.letter not in {*self.letters, "e"}
        if reference and is_lawless and not scope.knows(reference.name, len(reference.indices)):
            return None
        value = scope.value(node)
        return value if self.names_in(value.entry) else None

    # One law

    @contextmanager
    def general(self, subject: Node) -> Iterator[list[Symbol]]:
        """Bind each index that runs over a whole family. In X_{t+1}, it is t + 1 that runs."""
        scope, places = self.scope, []
        bindings: dict[Slot, Binding] = {}
        for index in dict.fromkeys(
            each for piece in pieces(subject) for each in scope.reference(piece).indices
        ):
            letter, *_ = index.items("sum")
            is_size = letter.word in scope.survey.size_letters and any(
                letter.word in letters(right)
                for left, right in scope.survey.facts.distributions
                if subject in left.walk()
            )
            if letter.kind == "name" and is_small_latin(letter) and not is_size:
                with scope.valued(letter, S.Zero):
                    shift = scope.scalar(index)
                places.append(scope.shapes.axis().symbol)
                bindings |= scope.binding(letter, Tensor(places[-1] - shift))
        with scope.bound(bindings):
            yield places

    def distribution(self, given: Given) -> tuple[Tensor, Distribution]:
        """Its subject, and its law in terms of the names of its parents, at a general index."""
        with self.unbound(), self.general(given.subject):
            return self.scope.value(given.subject), distributions.distribution(given.family, self.scope)

    def check_member(self, name: Basic, indices: Sequence[Expr]) -> None:
        """A law that is stated for some members of a family says nothing of the others."""
        shapes = self.scope.shapes
        members = [sympy.Tuple(*indices)]
        for symbol in sorted(members[0].free_symbols & shapes.spans.keys(), key=str):
            if self.scope.table.is_bound(symbol) and not shapes.is_unknown(span := shapes.spans[symbol]):
                members = [each.xreplace({symbol: end}) for each in members for end in shapes.root(span)]
        givens, run = self.givens[name], self.runs.get(name)
        for member in members if indices else ():
            gaps = (member[0] - run[0], run[1] - member[0]) if run and len(givens) == 1 else ()
            if any(each.is_negative for each in gaps if member[0].is_number) or all(
                self._leaves_out(each, member) for each in givens
            ):
                raise Unreadable(f"no law is given for member {member[0]} of {self.scope.table[name].label}")
            if any(each.is_negative for each in gaps):
                self.scope.caveats.note(f"member {member[0]} has the law of the others")

    def _leaves_out(self, given: Given, member: sympy.Tuple) -> bool:
        scope, bindings, running = self.scope, dict[Slot, Binding](), set[Node]()
        if not isinstance(given.names[0], Indexed) or not stem(given.subject):
            return False
        written = scope.reference(given.subject).indices
        for index, own, value in zip(written, given.names[0].indices, member, strict=False):
            if own.is_number and value.is_number and own != value:
                return True
            if (letter := index.items("sum")[0]).kind == "name" and is_small_latin(letter):
                with scope.valued(letter, S.Zero):
                    shift = scope.scalar(index)
                bindings |= scope.binding(letter, Tensor(value - shift))
                running.add(letter)
        said = (each for rest in beside(given.subject, scope.survey.facts) for _, each in statements(rest))
        with scope.bound(bindings):
            relations = (each for each in said if each.kind == "relation" and each.parts[1].text != "to")
            ranges = [conditions.read(each, scope) for each in relations if running & set(each.parts)]
        sizes = {each: sympy.Dummy(positive=True) for one in ranges for each in one.atoms(Symbol)}
        return any(each.xreplace(sizes).simplify() is S.false for each in ranges)

    def support(self, name: Expr) -> families.Domain | None:
        """That of a variable which has just one law, of its own."""
        found = [
            self.distribution(each) for each in self.givens.get(head(name), ()) if _may_cover(each, name)
        ]
        supports = {
            each.support if value.axes or head(value.entry) == head(name) else None for value, each in found
        }
        return supports.pop() if len(supports) == 1 else None

    def has_linked_supports(self) -> bool:
        """Whether where one variable lies depends on another, as in Y | X = x ∼ U(0, x)."""
        supports = (self.distribution(each)[1].support for own in self.givens.values() for each in own)
        ends = sympy.Tuple(*(end for each in supports for end in (each.lower, each.upper)))
        written = {self.letter(each).lower() for each in free_names(ends)}
        return not written.isdisjoint(each.lower() for each in self.letters)

    def is_discrete(self, expression: Basic) -> bool:
        givens = (each for name in self.names_in(expression) for each in self.givens[head(name)])
        return all(self.distribution(each)[1].family.is_discrete for each in givens)

    def tags(self, given: Given) -> set[Node]:
        """The conditions that the graph does not explain. The law holds only where a question repeats them."""
        priors = [each.names[0] for each in self.givens[head(given.names[0])] if not each.conditions]
        is_posterior = any(_covers(each, given.names[0]) for each in priors)

        def is_unexplained(node: Node) -> bool:
            subject = node.items("relation")[0]
            if self.variable_of(subject) is not None:
                return False
            return node.kind == "relation" or not self._is_parameter(subject, given)

        return {
            each for each in given.conditions if not each.is_dots and (is_posterior or is_unexplained(each))
        }

    def _is_parameter(self, node: Node, given: Given) -> bool:
        """The H₀ of X | H₀ ∼ N(0, 1) is none, and nor are the data of a posterior."""
        name = stem(node)
        if name is None or name.is_word:
            return False
        if name.is_capital:
            is_used = name.letter.lower() in self.scope.mentions(given.family)
            return is_used and name.plain in self.stems
        return not (name.letter in ("x", "y") and self.scope.survey.letter(given.subject) in GREEK)


def _covers(general: Expr, name: Expr) -> bool:
    pairs = zip(arguments(general), arguments(name), strict=False)
    return all(own == index or not own.is_number for own, index in pairs)


def _may_cover(given: Given, name: Expr) -> bool:
    pairs = zip(arguments(given.names[0]), arguments(name), strict=False)
    return all(own == index or not (own.is_number and index.is_number) for own, index in pairs)


class Asking:
    """One question, while its variables are made random and their laws gathered."""

    def __init__(self, laws: Laws, tags: Iterable[Node], *parts: Basic) -> None:
        self.laws, self.scope, self.tags = laws, laws.scope, set(tags)
        self.level = level_above(*parts)
        self.used_tags: set[Node] = set()
        self.found: dict[Basic, list[Law]] = {}
        self._values: dict[Basic, Expr] = {}  # of a variable whose law is that of an expression, or an entry

    def question(self, kind: type[Question], condition: Basic, *subjects: Basic) -> Question:
        parts = [self.randomised(each) for each in (condition, *subjects)]
        found = dict.fromkeys(each for own in self.found.values() for each in own)
        return kind(sympy.Tuple(*sorted(found, key=lambda each: str(each.variable))), *parts)

    def randomised(self, part: Basic) -> Basic:
        if isinstance(part, Fixed):
            return part.args[0]
        if isinstance(part, Symbol | Indexed) and head(part) in self.laws.givens:
            return self._variable(head(part), [self.randomised(each) for each in arguments(part)])
        if isinstance(part, sympy.Derivative | Slope) and self.laws.names_in(sympy.Tuple(*part.args[1:])):
            raise Unreadable("a derivative in a random variable is not known inside a probability or a mean")
        if isinstance(part, sympy.IndexedBase):
            return part
        return rebuild(part, [self.randomised(each) for each in part.args])

    def _variable(self, name: Basic, indices: Sequence[Expr]) -> Expr:
        if name not in self.found:
            self.found[name] = []
            self._gather(name)
        self.laws.check_member(name, indices)
        own = random(str(name), self.level, indices)
        if name not in self._values:
            return own
        return self._values[name].xreplace({Place(S(place)): index for place, index in enumerate(indices)})

    def _gather(self, name: Basic) -> None:
        laws, label = self.laws, self.scope.table[name].label
        usable = [(laws.tags(each), each) for each in laws.givens[name]]
        usable = [(tags, each) for tags, each in usable if tags <= self.tags and self._may_use(tags, name)]
        if not usable:
            conditions = ", ".join(each.spelling for each in laws.givens[name][0].conditions)
            raise Unreadable(f"the law of {label} is known only given {conditions}")
        most = max(len(tags) for tags, _ in usable)
        cases: dict[Random, dict[Basic, Law]] = defaultdict(dict)
        for tags, given in usable:
            if len(tags) == most:
                self.used_tags |= tags
                own, case = self._law(given, name, tags)
                if cases[own.variable].setdefault(case, own) != own:
                    raise Unreadable(f"the givens have two laws for {label}")
        for first, second in (pair for each in cases.values() for pair in combinations(each, 2)):
            if not self._is_impossible(first & second):
                raise Unreadable(f"two of the cases in which {label} has a law may overlap")
        self.found[name] = [_by_cases(each, label) for each in cases.values()]

    def _is_impossible(self, event: Basic) -> bool:
        """Whether it surely has no chance, since two of its parts compare one quantity in ways that clash."""
        event = sympy.to_dnf(event)
        if isinstance(event, sympy.Or):
            return all(map(self._is_impossible, event.args))
        names = {each.name for each in event.atoms(Random)}
        stated = (each for own in self.found.values() for each in own if each.variable.name in names)
        is_continuous = not any(each.distribution.family.is_discrete for each in stated)
        relations = [each for each in sympy.And.make_args(event) if each.is_Relational]
        relations = [each if each.lhs.has(Random) else each.reversed for each in relations]
        return event is S.false or any(_clash(*pair, is_continuous) for pair in combinations(relations, 2))

    def _may_use(self, tags: set[Node], name: Basic) -> bool:
        """A posterior that is given answers only questions about its own variable."""
        return not any(map(self.laws.is_mentioned, tags)) or self.found.keys() == {name}

    def _law(self, given: Given, name: Basic, tags: set[Node]) -> tuple[Law, Basic]:
        """A law, and the case in which it applies."""
        laws, scope = self.laws, self.scope
        with laws.unbound(), laws.general(given.subject) as places:
            subject = scope.value(given.subject)
            bindings, case = self._conditions(given, tags)
            with scope.bound(bindings):
                found = distributions.distribution(given.family, scope)
        own = next(each for each in (*free_names(subject.entry), *given.names) if head(each) == name)
        if given.is_dirichlet:
            if not scope.shapes.unify(subject.axes[0].span, found.parameters[0].limits[0][1:]):
                raise Unreadable(f"{given.subject.spelling} is not as long as the parameter of its law")
            places = [*places, subject.axes[0].symbol]
        general = {each: Place(S(number)) for number, each in enumerate(arguments(own)) if each in places}
        variable = random(str(name), self.level, [general.get(each, each) for each in arguments(own)])
        if given.is_dirichlet and isinstance(own, Symbol):
            variable = random(given.subject.spelling, self.level, [Place(S.Zero)])
            self._values[name] = Random(*variable.args[:2], S(given.names.index(own) + 1))
        elif distributions.is_squared_deviation(subject.entry, scope) and found.support.lower.is_nonnegative:
            self._values[name] = sympy.sqrt(variable)
        elif subject.entry != own:
            self._values[name] = _inverse(subject.entry, own, variable, given).xreplace(general)
        parameters = sympy.Tuple(*found.parameters)
        way = "the parameters of each law are held fixed: write them after a bar"
        is_held = not given.conditions and laws.names_in(parameters) and scope.choose.excuse("parents", way)
        parameters = (
            parameters if is_held or any(map(laws.is_mentioned, tags)) else self.randomised(parameters)
        )
        stated = law(variable, Distribution(found.family, parameters.args))
        return stated.xreplace(general), self.randomised(case).xreplace(general)

    def _conditions(self, given: Given, tags: set[Node]) -> tuple[dict[Slot, Binding], Basic]:
        """After Y | X = x, the letter x is X. Y | X = 0 is one case among others, and so is Y | X = x₀."""
        scope, cases = self.scope, []
        bindings: dict[Slot, Binding] = {}
        for node in (each for each in given.conditions if not each.is_dots and each not in tags):
            subject, value = node.items("relation")[0], node.items("relation")[-1]
            variable = self.laws.variable_of(subject)
            below = value.script("_")
            is_one_value = below and below.kind == "number" and below != subject.script("_")
            is_letter = (
                stem(value)
                and (not is_one_value or scope.survey.letter(value).lower() in scope.mentions(given.family))
                and not value.script("^")
                and node.items("relation")[1:-1] in ((), (Node("mark", "="),))
            )
            if variable is None or (value is subject and self.laws.names_in(scope.value(value).entry)):
                continue
            if value is subject or (is_letter and stem(value) not in scope.survey.defined):
                bindings |= scope.binding(value, variable)
            else:
                cases.append(conditions.read(node, scope))
        return bindings, sympy.And(*cases)


def _inverse(subject: Expr, name: Expr, value: Random, given: Given) -> Expr:
    known = sympy.Dummy(real=True)
    try:
        return substitute(solving.solve(subject - known, name, Givens()), {known: value})
    except Unsupported:
        raise Unreadable(f"the law of {given.subject.spelling} does not fix that of its variable") from None


def _clash(first: sympy.Rel, second: sympy.Rel, is_continuous: bool) -> bool:
    """X ≤ c and X ≥ c share a point, which counts if X is discrete, or may stay level as max(X, 1) does."""
    shift = second.lhs - second.rhs - first.lhs + first.rhs
    if not shift.is_number:
        return False
    gap = sympy.Dummy(real=True)
    shared = first.func(gap, 0).as_set() & second.func(gap, -shift).as_set()
    quantity = first.lhs - first.rhs
    has_no_atom = is_continuous and all(
        isinstance(each, _NOWHERE_LEVEL) for each in quantity.atoms(Application)
    )
    return bool(shared.is_empty or (has_no_atom and shared.is_FiniteSet))


def _by_cases(cases: dict[Basic, Law], label: str) -> Law:
    first = next(iter(cases.values()))
    if list(cases) == [S.true]:
        return first
    if len({each.args[1] for each in cases.values()}) > 1 or first.distribution.family.takes_vector:
        raise Unreadable(f"the law of {label} is known by cases only within one family of laws of a number")
    columns = zip(*(each.args[2:] for each in cases.values()), strict=True)
    return Law(
        *first.args[:2],
        *(sympy.Piecewise(*zip(column, cases, strict=True), (S.NaN, True)) for column in columns),
    )
