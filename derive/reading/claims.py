"""A claim and its givens, under one reading, as relations for the verifier."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import sympy
from sympy import Basic, Expr, Indexed, IndexedBase, S, Symbol

from derive.algebra.binding import substitute
from derive.algebra.domains import REALS, integers
from derive.algebra.givens import Declaration, Givens, declare, free_names, head
from derive.algebra.operators import ArgMin, Iff, equation
from derive.reading import rounding, solutions
from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.expressions import conditions
from derive.reading.expressions.arithmetic import definedness, elementary
from derive.reading.expressions.calculus import derivatives, integrals, limits
from derive.reading.expressions.chance import chances, probability
from derive.reading.expressions.chance.scope import ModelScope
from derive.reading.expressions.constructs import CONSTRUCTS
from derive.reading.premises import Premises
from derive.reading.symbols import doubts
from derive.reading.symbols.choices import Choices
from derive.reading.symbols.facts import Facts, call_parts, calls, is_condition, pieces, statements
from derive.reading.symbols.names import letters, stem
from derive.reading.symbols.operators import free_letters
from derive.reading.symbols.stated_laws import split_laws
from derive.reading.symbols.survey import Survey, bound_by
from derive.reading.symbols.tensors import Tensor
from derive.reading.syntax import Node, joined, slashes
from derive.reading.syntax.vocabulary import is_reason

_USUAL_VARIABLES = ("theta", "mu", "lambda", "q", "p", "w", "beta", "x", "tau", "sigma")
_CONSTANTS = ("const", "cte", "cst", "cste", "constant", "constante")
_OF_SOLUTIONS = ("_hat", "^*", "_MLE", "_ML", "_MAP", "_MV")
_PLACES = [[Symbol(name, real=True) for name in names] for names in ([], ["entry"], ["row", "column"])]
Source = tuple[str, Node]  # a given, with the text that its places refer to


@dataclass(frozen=True)
class Step:
    """One link of a chain, as it is written."""

    left: Node
    sign: Node
    right: Node
    first: Node  # the side that the chain begins with
    is_logic: bool = False


@dataclass(frozen=True)
class Goal:
    relation: Basic
    givens: Givens
    doubts: tuple[str, ...]  # why a failure would not be a refutation
    notes: tuple[str, ...]  # what was assumed
    is_provable: bool  # whether a proof of the relation would be a proof of the claim
    # The same doubts, as long as the failure depends on a name.
    unknowns: Mapping[Basic, str] = field(default_factory=dict)
    extras: tuple[Expr | None, ...] = ()  # other quantities, read in the same way

    @property
    def same_solutions(self) -> Iterator[Basic]:
        """Between conditions on one unknown, a value that meets one must not leave the other without a meaning."""
        if isinstance(self.relation, Iff) and len(self.givens.dependencies(self.relation)) == 1:
            for own, other in (self.relation.args, self.relation.args[::-1]):
                if (domain := definedness.of_condition(other)) is not S.true:
                    yield sympy.Implies(own, domain, evaluate=False)


def split(claim: Node) -> tuple[list[Step], list[Node]]:
    """The steps that a claim asserts, and the conditions and definitions that are written beside them."""
    if claim.bare.kind == "logic":
        sides, beside = [], []
        for side in claim.bare.parts[::2]:
            others = (other for other in claim.bare.parts[::2] if other is not side)
            elsewhere = {letter for other in others for letter in free_letters(other)}
            main, own = _main_and_beside(side, elsewhere)
            sides.append(
                Node("list", "", tuple(main), main[0].start, main[-1].end) if len(main) > 1 else main[0]
            )
            beside += own
        marks = claim.bare.parts[1::2]
        return [Step(*link, sides[0], True) for link in zip(sides, marks, sides[1:], strict=False)], beside
    main, beside = _main_and_beside(claim, None)
    steps = []
    for chain in main:
        if chain.kind != "relation":
            raise Unreadable(f"{chain.spelling} is not a claim: it has no relation such as = or <")
        parts = chain.parts
        if Node("mark", "to") in parts[2:-2]:
            raise Unreadable(
                "an arrow between two relations may be an implication or a limit: write ⟹ or lim"
            )
        steps += [
            Step(*link, parts[0], False) for link in zip(parts[::2], parts[1::2], parts[2::2], strict=False)
        ]
    return steps, beside


def _main_and_beside(node: Node, elsewhere: set[str] | None) -> tuple[list[Node], list[Node]]:
    """On one side of an implication, `elsewhere` has the letters of the other sides."""
    main, beside, leading = list[Node](), list[Node](), ""
    own_ranges, remarks = list[Node](), list[Node]()
    keeps_conditions = elsewhere is not None
    laws, rest = split_laws(node)
    found = [*(("", each) for each in laws), *(statements(rest) if rest else ())]
    if keeps_conditions and any(word == "or" for word, _ in found):
        return [node], []
    for word, statement in found:
        leading = word if word not in ("", ",", "and") else leading if main else ""
        is_remark = statement.kind == "mark" or (statement.kind != "relation" and word == "for")
        if word == "or" or (word.startswith("text") and statement.kind != "mark" and main):
            raise Unreadable(f"the words “{word.removeprefix('text ')}” cannot be read")
        if elsewhere is not None and word == "for" and not _quantified(statement) <= elsewhere:
            own_ranges += [Node("mark", "for"), statement]
            continue
        if is_remark and (main or word == "for"):
            # Words such as “at the minimum” may be what makes it true, so they stay as a given.
            if word.startswith("text") and not is_reason(word.removeprefix("text")):
                remarks.append(statement)
            continue
        is_beside = leading in ("for", "where", "if") or (
            len(found) > 1 and is_condition(statement) and not keeps_conditions
        )
        (beside if is_beside else main).append(statement)
    if not main and not beside:
        raise Unreadable("there is no claim")
    return (main + own_ranges, beside + remarks) if main else (beside, [])


def _quantified(statement: Node) -> set[str]:
    variables = bound_by(Node("piece", "", (statement, Node("script", "_", (statement,)))))
    return {letter for each in variables for letter in letters(each)}


class Statement:
    """A step with its givens. It can be read in several ways."""

    def __init__(self, step: Step, sources: Sequence[Source]) -> None:
        self.step, self.sources = step, sources
        facts = Facts.of(given for _, given in sources)
        whole = Node("relation", "", (step.left, step.sign, step.right))
        self.survey = Survey(
            whole if step.first == step.left else Node("list", "", (step.first, whole)), facts
        )

    def about(self, step: Step) -> Statement:
        return Statement(step, self.sources)

    @property
    def _may_divide(self) -> bool:
        """In P(x/y = 2), if x has a law or a value. An event has neither."""
        facts = self.survey.facts
        known = {letter for left, _ in (*facts.distributions, *facts.definitions) for letter in letters(left)}
        return any(letters(each.parts[0]) & known for each in slashes.doubtful(self.survey.claim))

    def read(self, choices: Choices, extras: Sequence[Node] = ()) -> Goal:
        if self._may_divide and choices(
            "slash", "the slash in a probability conditions", "the slash in a probability divides"
        ):
            sides = {name: slashes.as_ratios(getattr(self.step, name)) for name in ("left", "right", "first")}
            return self.about(replace(self.step, **sides)).read(choices, extras)  # type: ignore[arg-type]
        scope = ModelScope(self.survey, choices, CONSTRUCTS)
        premises, reader = Premises(scope), _Reader(scope, self.step)
        try:
            relation = reader.relation()
        except ShapeMismatch as mismatch:
            if doubt := next(doubts.about_shapes(self.survey, choices, scope.caveats), None):
                raise Unreadable(f"{mismatch}, but {doubt}") from None
            raise
        places = dict(zip(_PLACES[len(relation.axes)], relation.axes, strict=True))
        scope.granted.helpers += [declare(place, integers(*axis.span)) for place, axis in places.items()]
        entry = substitute(relation.entry, {axis.symbol: place for place, axis in places.items()})
        others = [_quantity(node, list(places), scope) for node in extras]
        finish, givens = premises.completed([entry])
        claim = finish(entry)
        givens = _with_twins(givens, reader.twins).with_sizes(claim)
        used = givens.dependencies(claim)
        if any(map(scope.table.is_bound, used)):
            raise Unreadable("the range of an index is not clear: write the limits of its sum")
        caveats, named = scope.caveats, (name for each in premises.constraints for name in free_names(each))
        declared = {
            *scope.granted.domains,
            *(head(name) for name in named if isinstance(name, Symbol | Indexed)),
        }
        undefined = {
            name: why for name, why in caveats.undefined.items() if name in used and name not in declared
        }
        reasons, notes = (*caveats.doubts, *caveats.minor), tuple(dict.fromkeys(caveats.notes))
        finished = tuple(None if each is None else finish(each) for each in others)
        return Goal(claim, givens, reasons, notes, caveats.is_provable, undefined, finished)


def _quantity(node: Node, places: Sequence[Symbol], scope: ModelScope) -> Expr | None:
    try:
        value = scope.value(node)
    except (Unreadable, ShapeMismatch):
        return None
    return value.at(*places) if len(value.axes) in (0, len(places)) else None


def _with_twins(givens: Givens, twins: Mapping[Basic, Basic]) -> Givens:
    """A second value of a variable meets the same givens as the first."""
    if not twins:
        return givens
    own = (each for each in givens if head(each.name) in twins)
    copies = [
        Declaration(each.name.xreplace({head(each.name): twins[head(each.name)]}), each.domain)
        for each in own
    ]
    constraints = [_twin(each, twins) for each in givens.constraints]
    return givens.plus(*copies).assuming(*(each for each in constraints if each not in givens.constraints))


def _twin(expression: Basic, twins: Mapping[Basic, Basic]) -> Basic:
    rules = {
        old: (lambda *indices, new=new: new[indices]) if isinstance(old, IndexedBase) else new
        for old, new in twins.items()
    }
    return substitute(expression, rules)


@dataclass
class _Reader:
    scope: ModelScope
    step: Step
    twins: dict[Basic, Basic] = field(default_factory=dict)  # a second value for a variable

    def relation(self) -> Tensor:
        scope, (left, sign, right) = self.scope, (self.step.left, self.step.sign.text, self.step.right)
        if self.step.is_logic:
            return Tensor(self._logic(left, sign, right))
        if sign == "sim":
            return Tensor(probability.has_law(left, right, scope))
        if sign in ("=", "in") and any(map(self._search, (left, right))):
            return Tensor(self._optimum(left, right))
        is_open = any(not each.outcomes for each in scope.space.variables.values())
        scope.caveats.minor += doubts.about_laws(left, right, scope.survey, is_open)
        if sign == "propto":
            return self._proportional(left, right)
        if sign == "approx":
            return rounding.approximately(left, right, scope)
        if sign in ("succ", "succeq", "prec", "preceq"):
            return Tensor(
                self._definite(*((left, right) if sign[0] == "s" else (right, left)), strict=len(sign) == 4)
            )
        if sign in ("in", "notin") or right.items("sum")[0].text == "+-":
            if sign == "in" and any(each.domain == REALS for each in conditions.read_union(right, scope)):
                raise Unreadable("it declares a shape, and claims nothing")
            return Tensor(conditions.link(left, sign, right, scope))
        if sign == "=" and (near := rounding.equal(left, right, scope)):
            return near
        if sign == "=" and (constant := self._added_constant(left, right)):
            return self._proportional(left, constant, is_additive=True)
        if (
            sign == "="
            and (slopes := integrals.antiderivative(left, right, self.step.first, scope)) is not None
        ):
            return Tensor(slopes)
        relation = conditions.compare(scope.value(left), sign, scope.value(right), scope)
        is_ordered = sign in ("<", "<=", ">", ">=") and len(relation.axes) == 2
        ways = ("matrices are compared entry by entry", "matrices are compared as by ≽")
        if is_ordered and scope.choose("definite", *ways):
            large, small = (left, right) if sign[0] == ">" else (right, left)
            return Tensor(self._definite(large, small, strict=len(sign) == 1))
        return (
            Tensor(conditions.link(left, sign, right, scope)) if sign == "!=" and relation.axes else relation
        )

    # Implications

    def _logic(self, left: Node, sign: str, right: Node) -> Basic:
        scope = self.scope
        for piece in pieces(right):  # what solves an equation in q is often written q̂ or q*
            name = scope.reference(piece).name
            plain = replace(name, marks=tuple(mark for mark in name.marks if mark not in _OF_SOLUTIONS))
            is_new = name not in {scope.reference(each).name for each in pieces(left)} | scope.survey.defined
            if plain != name and is_new and plain.letter in scope.mentions(left) and not scope.knows(name):
                for count in range(3):
                    scope.stated.structured[name, count] = lambda indices, plain=plain: scope.look_up(
                        plain, indices
                    )  # type: ignore[misc]
                scope.caveats.note(f"{name} is the {plain} that meets the left side")
        first = conditions.read(left, scope)
        is_later = sign == "implies" and self.step.first != left
        if is_later and scope.choose.excuse("kept", "the first statement is still assumed"):
            first = sympy.And(conditions.read(self.step.first, scope), first)
        second = solutions.read(right, first, scope)
        if sign == "iff":
            return Iff(first, second)
        return sympy.Implies(*((first, second) if sign == "implies" else (second, first)), evaluate=False)

    # Proportionality

    def _added_constant(self, left: Node, right: Node) -> Node | None:
        """The right side without its "+ const"."""
        *others, last = right.items("sum")
        is_constant = last.word.lower().rstrip(".") in _CONSTANTS
        if last in (Node("name", "C"), Node("name", "c"), Node("name", "K")) and any(calls(left)):
            is_stray = self.scope.survey.nodes.count(last) == 1 and r"\int" not in letters(self.step.first)
            is_constant = is_stray and bool(self.scope.choose("constant", "", f"{last.word} is any constant"))
        return joined("sum", others[:-1]) if len(others) > 1 and is_constant else None

    def _proportional(self, left: Node, right: Node, is_additive: bool = False) -> Tensor:
        scope = self.scope
        scope.is_unnormalised = True
        first, second = scope.scalar(left), scope.scalar(right)
        twins = self._twins(self._arguments(left, first, second))
        function = self.step.first.items("sum")[-1].items("term")[0].word
        is_logarithm = function in ("log", "ln", "ell", "cal L", "J")
        ways = ("∝ means up to a factor", "∝ means up to an added constant")
        if is_additive or (is_logarithm and scope.choose("added", *ways)):
            gap = first - second
        else:
            gap = elementary.divide(first, second)
        if _twin(gap, twins) == gap and _twin(first, twins) == first:
            raise Unreadable(f"{left.spelling} does not depend on its argument")
        return Tensor(equation(gap, _twin(gap, twins)))

    def _arguments(self, left: Node, *values: Expr) -> list[Expr]:
        """What the sides are functions of: the arguments of the function on the left, up to any bar."""
        scope = self.scope
        for side in (left, self.step.first):
            factors = side.items("sum")[-1].items("term")
            parts = [part for part in factors if part.word not in ("log", "ln") and letters(part)]
            if (call := parts and call_parts(joined("term", parts))) and call[1]:
                asked, _ = chances.sides(call[0].base, call[1], scope)
                return [self._moving(node) for node in asked if not node.is_dots]
        shared = set.intersection(
            *({scope.table[name].label for name in free_names(each)} for each in values)
        )
        letter = next((each for each in _USUAL_VARIABLES if each in shared), None)
        if letter is None:
            raise Unreadable(
                "nothing says in which variable the sides are proportional: write f(θ) on the left"
            )
        scope.caveats.note(f"the variable is {letter}")
        scope.caveats.doubt(
            "nothing says in which variable the sides are proportional: write f(θ) on the left"
        )
        return [name for name in free_names(values[0]) if scope.table[name].label == letter]

    def _moving(self, node: Node) -> Expr:
        if (outcome := probability.moving(node, self.scope)) is not None:
            return outcome
        names = free_names(self.scope.value(node.items("relation")[-1]).entry)
        entries = [name for name in names if isinstance(name, Indexed)] or list(names)
        if len(entries) != 1 or (
            chances.is_event(node) and self.scope.census.key(node) in self.scope.space.variables
        ):
            raise Unreadable(f"{node.spelling} is not a variable")
        return entries[0]

    def _twins(self, variables: Sequence[Expr]) -> dict[Basic, Basic]:
        heads = (head(name) for name in variables if isinstance(name, Symbol | Indexed))
        twins = {
            each: (IndexedBase if isinstance(each, IndexedBase) else Symbol)(f"other {each}", real=True)
            for each in heads
        }
        self.twins |= twins
        # A letter that is the value of an outcome moves with it.
        return twins | {
            letter: value.xreplace(twins) for letter, value in self.scope.aliases.items() if value.has(*twins)
        }

    # Optima

    def _search(self, side: Node) -> Node | None:
        """The argmax or argmin that a side is, or is defined as."""
        if reference := self.scope.survey.reference(side):
            definition = self.scope.stated.definitions.get((reference.name, 0))
            side = definition.body if definition and not reference.rest and not reference.indices else side
        return side if side.items("sum")[0].items("term")[0].word in ("argmax", "argmin") else None

    def _objective(self, search: Node) -> tuple[Node, Callable[[], Expr], Node]:
        """Its variable, what is to be least, and its sign."""
        first, *others = search.items("sum")
        sign, *body = first.items("term")
        if not body and not others:
            raise Unreadable(f"{sign.word} has nothing to act on")
        function = joined("sum", [*([joined("term", body)] if body else []), *others])
        below = sign.script("_")
        variables = [below] if below and stem(below) else bound_by(sign)
        if len(variables) != 1:
            raise Unreadable(f"{sign.word} is read over one variable, written under it")
        return variables[0], lambda: self.scope.scalar(function) * (1 if sign.word == "argmin" else -1), sign

    def _optimum(self, left: Node, right: Node) -> Basic:
        scope = self.scope
        searches = [search for side in (left, right) if (search := self._search(side))]
        variable, objective, sign = self._objective(searches[0])
        if len(searches) == 2:
            if self._objective(searches[1])[2].script("_") != sign.script("_"):
                raise Unreadable("two optima are compared only over the same variable and range")
            return self._same_order(variable, objective, self._objective(searches[1])[1])
        other = right if self._search(left) else left
        if other.kind == "brackets" and other.text == "setset":
            other = other.parts[0]
        candidate, own = scope.value(other), scope.value(variable.base if variable.script("^") else variable)
        if own.axes:
            below, name = sign.script("_") or sign, scope.reference(variable).name
            restricted = {stem(each) for given in scope.survey.facts.constraints for each in pieces(given)}
            is_bounded = (
                restricted & {name.plain, name.emboldened} or head(own.entry) in scope.granted.domains
            )
            if is_bounded or (below.kind == "relation" and "inR" not in below.spelling):
                raise Unreadable("an optimum over vectors under a constraint is not known")
            return self._least_vector(variable, objective, own, candidate)
        is_index = scope.survey.letter(variable) in scope.survey.subscript_letters
        if candidate.axes or probability.moving(variable, scope) is not None or is_index:
            raise Unreadable(f"the {sign.word} over {variable.spelling} cannot be compared with a value")
        domain, symbol = limits.searched(variable, sign, scope), scope.shapes.symbol("x", integer=False)
        with scope.valued(variable, symbol):
            function = objective()
        derivatives.check_untied(variable, joined("term", [left, right]), scope)
        if (margin := rounding.margin_of(other, scope)) is not None:
            # The function falls where the rounded values begin, and rises where they end.
            ends = [(candidate.entry + side * margin, side * margin / 10**6) for side in (1, -1)]
            pairs = [[substitute(function, {symbol: at}) for at in (end - step, end)] for end, step in ends]
            return sympy.And(*(sympy.Le(*pair, evaluate=False) for pair in pairs))
        return equation(ArgMin(function, (symbol, domain.lower, domain.upper)), candidate.entry)

    def _least_vector(
        self, variable: Node, objective: Callable[[], Expr], own: Tensor, candidate: Tensor
    ) -> Basic:
        """No step from the candidate, long or tiny, lowers the function."""
        scope = self.scope
        conditions.compare(own, "=", candidate, scope)
        candidate = candidate if candidate.axes else replace(own, entry=candidate.entry)  # a zero vector
        direction = IndexedBase("direction", real=True)[tuple(axis.symbol for axis in candidate.axes)]
        values = []
        for length in (S.Zero, S.One, -S.One, S.One / 10**8, -S.One / 10**8):
            with scope.bound(
                scope.binding(variable, replace(candidate, entry=candidate.entry + length * direction))
            ):
                values.append(objective())
        scope.caveats.is_provable = False
        return sympy.And(*(sympy.Le(values[0], other, evaluate=False) for other in values[1:]))

    def _same_order(self, variable: Node, first: Callable[[], Expr], second: Callable[[], Expr]) -> Basic:
        """Two functions that rank all values alike are least at the same place."""
        scope = self.scope
        values = [first(), second()]
        twins = self._twins([self._moving(variable)])
        # It is enough that they differ by a constant, perhaps after the logarithm of one, and that can be proved.
        way = scope.choose("order", *[""] * 6)
        if way in (1, 2, 3, 4):
            place, side = divmod(way - 1, 2)
            values[place] = (-1) ** (side + 1) * sympy.log((-1) ** (side + 1) * values[place])
        scope.caveats.doubt("the two functions rank values differently, but may have the same optimum")
        if way < 5:
            return equation(*(value - _twin(value, twins) for value in values))
        return Iff(*(sympy.Lt(value, _twin(value, twins), evaluate=False) for value in values))

    def _definite(self, large: Node, small: Node, strict: bool) -> Basic:
        scope, shapes = self.scope, self.scope.shapes
        matrix = shapes.elementwise(lambda a, b: a - b, [scope.value(large), scope.value(small)])
        axis = shapes.axis(shapes.square(matrix, "sign")[0].span)
        vector = Tensor(IndexedBase("direction", real=True)[axis.symbol], axis)
        scope.granted.conditions.append(
            sympy.Gt(shapes.summed(vector.map(lambda entry: entry**2)), 0, evaluate=False)
        )
        form = shapes.multiply(shapes.multiply(vector.transposed, matrix), vector).entry
        return sympy.Rel(form, 0, ">" if strict else ">=", evaluate=False)
