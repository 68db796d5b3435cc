"""The moves of a derivation. Each computes the next line, and records it with its reason."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial

import sympy
from sympy import Add, Basic, Expr, KroneckerDelta, S, log
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from derive.algebra import calculus, signs
from derive.algebra.definitions import unfold, value_of
from derive.algebra.givens import Fact, Givens, define, free_names, head
from derive.algebra.normal import normal_form
from derive.algebra.operators import ArgMin, Iff, InverseEntry, Slope, Unsupported, derivative, equation
from derive.algebra.primitives import sigmoid, without_primitives
from derive.algebra.rewriting import arrange, folding, rewrites, solving, tidying
from derive.blackboard.formula import Formula, Phrase, Step

# It is told of each line, so that work which is given up can say how far it came.
WATCHER: ContextVar[Callable[[Step], None] | None] = ContextVar("watcher", default=None)


def start(name: Expr, givens: Givens, reason: str = "By definition.") -> Derivation:
    """Begin with the definition of a name."""
    return consider(name, givens).becomes(value_of(name, givens), reason)


def consider(expression: Expr, givens: Givens) -> Derivation:
    """Begin with an expression, which the next move rewrites."""
    return Derivation(subject=expression, value=expression, givens=givens)


@dataclass(frozen=True, kw_only=True, repr=False)
class Derivation(Formula):
    """A formula in the making, whose current line says that `subject` equals `value`."""

    subject: Expr
    value: Expr
    givens: Givens
    line: Step | None = None

    # Writing lines

    def states(self, claim: Boolean, reason: str, *subjects: Basic) -> Derivation:
        """Write any claim as the next line. Nothing is trusted: `verify` checks it like every other."""
        return self._write(
            Step(rewrites.name_indices(claim, self.givens), self.givens, Phrase(reason, subjects))
        )

    def becomes(self, value: Expr, reason: str, *subjects: Basic) -> Derivation:
        """Go on with a new value. A move that changes nothing writes no line."""
        value = rewrites.name_indices(value, self.givens, like=sympy.Tuple(self.subject, self.value))
        if rewrites.canonical(value, Givens()) == rewrites.canonical(self.value, Givens()):
            return self
        return replace(self, value=value).states(equation(self.subject, value), reason, *subjects)

    def _write(self, step: Step) -> Derivation:
        kept = tuple(each for each in self.results if each != self.line)
        if (watcher := WATCHER.get()) is not None:
            watcher(step)
        return replace(self, steps=(*self.steps, step), results=(*kept, step), line=step, name="")

    def about(self, subject: Expr, value: Expr | None = None) -> Derivation:
        """Turn to another expression."""
        return replace(self, subject=subject, value=subject if value is None else value)

    def named(self, name: Expr) -> Derivation:
        """Write the current line again, about a name that stands for its subject."""
        earlier = replace(self, steps=self.steps[:-1]).about(name)
        return earlier.becomes(self.value, self.steps[-1].phrase.template, *self.steps[-1].phrase.subjects)

    def adopted(self) -> Derivation:
        """From here on, define the subject by the value that the lines above have given it."""
        declaration = self.givens.declaration(self.subject)
        assert declaration is not None and declaration.name == self.subject
        return self.given(replace(declaration, value=self.value))

    def forgetting(self, *names: Expr) -> Derivation:
        """Go on for any values of defined names, of the signs that they have. `with_definitions` recalls them."""
        own = (each for each in self.givens if head(each.name) in map(head, names) and each.value is not None)
        free = (replace(each, value=None, domain=tidying.domain_of(each.name, self.givens)) for each in own)
        return self.given(*free)

    def introduce(
        self, name: Expr, value: Expr, reason: str, *subjects: Basic, **notation: str | None
    ) -> Derivation:
        """Define a name in a line of its own, and come back to the current one."""
        known = self.given(define(name, value, **notation))
        (line,) = consider(name, known.givens).becomes(value, reason, *subjects).steps
        return replace(known, steps=(*known.steps, replace(line, is_introduction=True)))

    def given(self, *facts: Fact) -> Derivation:
        """Declare or define more names, or take a special case."""
        return replace(self, givens=self.givens.plus(*facts))

    def assuming(self, *conditions: Boolean) -> Derivation:
        return replace(self, givens=self.givens.assuming(*conditions))

    # Joining derivations

    def recalled(self) -> Derivation:
        """Just the current line, as the first of a later derivation."""
        assert self.line is not None
        line = replace(self.line, phrase=Phrase("From {source}.", source=self.name))
        return consider(self.subject, self.givens).about(self.subject, self.value)._write(line)

    def alone(self) -> Derivation:
        """State only the current line."""
        return replace(self, results=tuple(each for each in self.results if each == self.line), remarks=())

    def with_definitions(self) -> Derivation:
        """State, beside the results, the names that the derivation has brought into them."""
        shown = [each for each in self.results if each not in self.remarks]
        subjects = {head(each.claim.args[0]) for each in shown}
        for line in shown:
            for step in (each for each in self.steps if each.is_introduction):
                if (name := head(step.claim.lhs)) in set(map(head, free_names(line.claim))) - subjects:
                    subjects.add(name)
                    shown.append(step)
        remarks = tuple(each for each in shown if each not in self.results)
        defining = [each for each in (*self.steps, *self.results) if each.claim.is_Equality]
        own = ((each.givens.declaration(each.claim.lhs), each.claim) for each in defining)
        known = [
            replace(each, value=claim.rhs)
            for each, claim in own
            if each and each.value is not None and each.name == claim.lhs
        ]
        recalled = {
            line: replace(
                line,
                givens=line.givens.plus(*(each for each in known if not line.givens.is_defined(each.name))),
            )
            for line in self.results
        }
        return replace(
            self,
            results=(*recalled.values(), *remarks),
            remarks=(*map(recalled.__getitem__, self.remarks), *remarks),
        )

    def after(self, *lemmas: Derivation) -> Derivation:
        """Put the lines of other derivations first, without stating their results."""
        return replace(self, steps=_joined(*(lemma.steps for lemma in lemmas), self.steps))

    def then(self, lemma: Derivation) -> Derivation:
        """Put the lines of another derivation next, and come back to this one."""
        return replace(self, steps=_joined(self.steps, lemma.steps))

    def also(self, other: Derivation) -> Derivation:
        """State a second result, and go on with it."""
        results = _joined(self.results, other.results)
        return replace(other, steps=_joined(self.steps, other.steps), results=results, remarks=self.remarks)

    def remark(self, other: Derivation) -> Derivation:
        """State a consequence or another form, beside the result."""
        new = tuple(each for each in other.results if each not in self.results)
        return replace(self.then(other), results=self.results + new, remarks=self.remarks + new)

    def using(self, *lemmas: Derivation, reason: str = "Put in the results above.") -> Derivation:
        """Replace the subject of each lemma by its value."""
        known = replace(self, givens=Givens(self.givens, *(lemma.givens for lemma in lemmas), self.givens))
        value = self.value.xreplace({lemma.subject: lemma.value for lemma in lemmas})
        return known.after(*lemmas).becomes(rewrites.contract(value, known.givens), reason)

    # Rewriting the value

    def simplify(self, reason: str = "Simplify.") -> Derivation:
        return self.becomes(arrange.simplify(self.value, self.givens), reason)

    def tidy(self, reason: str = "Simplify.", *subjects: Basic) -> Derivation:
        """Simplify, keeping sums and brackets whole, and using the constraints."""
        value = tidying.tidy(self.value, self.givens)
        value = tidying.tidy(folding.by_equations(value, self.givens), self.givens)
        is_shorter = arrange.size(value) < arrange.size(self.value) + self.value.has(InverseEntry)
        return self.becomes(value, reason, *subjects) if is_shorter else self

    def folded(self, *names: Expr) -> Derivation:
        """Use defined names where their definitions are written out."""
        value = folding.fold(self.value, names, self.givens)
        used = [name for name in names if value.has(head(name)) and not self.value.has(head(name))]
        return self.becomes(value, "Recognise {}.", sympy.Tuple(*used)) if used else self

    def split_logarithms(self) -> Derivation:
        """Bring each logarithm's argument to one fraction, and take that apart."""
        fractions = self.becomes(
            arrange.with_factored_logarithms(without_primitives(self.value), self.givens),
            "Write out the sigmoid, and put each probability over one denominator."
            if self.value.has(sigmoid)
            else "Put over one denominator.",
        )
        apart = rewrites.split_logarithms(fractions.value, self.givens)
        return fractions.becomes(
            apart, "The logarithm of a product is a sum, and that of a quotient a difference."
        )

    def worked_out(self, reason: str) -> Derivation:
        """Simplify thoroughly, even if the result is longer. A name on its own is first written out."""
        value = unfold(self.value, self.givens) if self.givens.is_defined(self.value) else self.value
        return self.becomes(arrange.arrange(normal_form(value, self.givens), self.givens), reason)

    def take_out_constants(self) -> Derivation:
        value = rewrites.take_out_constants(self.value, self.givens)
        return self.becomes(value, "Take out what is common to all terms.")

    def carry_out(self) -> Derivation:
        value = arrange.simplify(calculus.carry_out(self.value, self.givens), self.givens)
        return self.becomes(value, "Carry out the derivatives.")

    def expand(self, *names: Expr, reason: str = "Write out {}.") -> Derivation:
        """Replace names by their definitions."""
        heads = set(map(head, names))
        value = unfold(self.value, self.givens, lambda name: head(name) in heads)
        if arrange.is_stacked(value) and not arrange.is_stacked(
            shorter := arrange.simplify(value, self.givens)
        ):
            value, reason = shorter, "Write out {}. Its denominator is above and below the line, and cancels."
        # A density is named at the parameters that it has here.
        calls = [
            [each for each in self.value.atoms(AppliedUndef) if each.func == name.func] for name in names
        ]
        shown = (own[0] if len(own) == 1 else name for name, own in zip(names, calls, strict=True))
        return self.becomes(arrange.with_merged_powers(value), reason, sympy.Tuple(*shown))

    def expand_functions(self) -> Derivation:
        return self.becomes(without_primitives(self.value), "Write out the definition.")

    def in_terms_of(self, *names: Expr, reason: str = "Recognise {}.") -> Derivation:
        """Bring in defined names."""
        value = self.value
        for name in names:
            value = solving.in_terms_of(value, name, self.givens)
        return self.becomes(value, reason, sympy.Tuple(*(name for name in names if value.has(head(name)))))

    def factor(self, reason: str = "Put over one denominator.") -> Derivation:
        return self.becomes(arrange.factored(normal_form(self.value, self.givens), self.givens), reason)

    def collect(self, factor: Expr) -> Derivation:
        rest = self.value.xreplace({factor: S.Zero})
        gathered = arrange.simplify((self.value - rest) / factor, self.givens) * factor + rest
        return self.becomes(gathered, "Gather the terms in {}.", factor)

    def by_cases(self, first: Expr, second: Expr) -> Derivation:
        """Write apart the case where two indices are equal."""
        equal, unequal = (
            self.value.xreplace({KroneckerDelta(first, second): value}) for value in (S.One, S.Zero)
        )
        return self.becomes(sympy.Piecewise((equal, sympy.Eq(first, second)), (unequal, True)), "By cases.")

    # Doing the same to both sides

    def negative_log(self, name: Expr | None = None, **notation: str) -> Derivation:
        """Take −ln of both sides, and give the result a name."""
        subject = -log(self.subject) if name is None else name
        known = self if name is None else self.given(define(name, -log(self.subject), **notation))
        value = arrange.with_fewer_signs(-rewrites.logarithm(self.value, known.givens))
        return known.about(subject).becomes(value, "Take the negative logarithm: products become sums.")

    def differentiate(self, variable: Expr, side: int = 0, by_pieces: bool = False) -> Derivation:
        """Differentiate both sides; from the right or from the left only, if `side` is 1 or −1."""
        subject = Slope(self.subject, variable, S(side)) if side else derivative(self.subject, variable)
        rule = calculus.by_pieces if by_pieces else partial(calculus.differentiate, side=side)
        slope = rewrites.contract(rule(self.value, variable, self.givens), self.givens)
        if side:
            reason = "Differentiate from the right." if side > 0 else "Differentiate from the left."
            return self.about(subject).becomes(arrange.simplify(slope, self.givens), reason)
        slope = arrange.with_numbers_outside(slope)
        if (explained := tidying.with_complements(slope)) != slope:
            reason = "Differentiate with respect to {}: the slope of the sigmoid is $\\sigma (1 - \\sigma)$."
            return self.about(subject).becomes(explained, reason, variable)
        return self.about(subject).becomes(slope, "Differentiate with respect to {}.", variable)

    def drop_constants(self, variable: Expr, name: Expr, **notation: str) -> Derivation:
        """Name what is left without the terms that do not depend on a variable."""
        terms = Add.make_args(self.value)
        constant = Add(*(term for term in terms if head(variable) not in self.givens.dependencies(term)))
        named = self.given(define(name, self.subject - constant, **notation)).about(name)
        reason = "Drop the terms that do not depend on {}: they do not move the minimum."
        return named.becomes(self.value - constant, reason, variable)

    # Conclusions

    def solve_for(self, unknown: Expr) -> Derivation:
        """Find where the value vanishes, and go on with `unknown = root`."""
        root = solving.solve(self.value, unknown, self.givens)
        domain = self.givens.domain(unknown)
        ends = [(domain.lower, root, domain.lower_open), (root, domain.upper, domain.upper_open)]
        inside = [sympy.Rel(low, high, "<" if strict else "<=", evaluate=False) for low, high, strict in ends]
        needed = [each for each in inside if not each.has(S.Infinity, S.NegativeInfinity)]
        needed = [each for each in needed if not signs.decide(each, self.givens)]
        claim = Iff(equation(self.subject, S.Zero), equation(unknown, root))
        solved = self.assuming(*needed).states(claim, "Set to zero, and solve for {}.", unknown)
        return replace(solved, subject=unknown, value=root)

    def is_minimum_of(self, loss: Expr, name: Expr, **notation: str | None) -> Derivation:
        """Conclude that the root just found is where a loss is least."""
        domain = self.givens.domain(self.subject)
        place = ArgMin(loss, (self.subject, domain.lower, domain.upper))
        reason = "The loss falls up to this root and rises after it, so the root is {}."
        return self.given(define(name, place, **notation)).about(name).becomes(self.value, reason, place)

    def sign(self, reason: str) -> Derivation:
        """State the sign of the value, as far as it can be worked out."""
        found = signs.signs(self.value, self.givens)
        for operator in (">", "<", ">=", "<="):
            if found <= signs.ALLOWED[operator]:
                return self.remark(self.states(sympy.Rel(self.value, 0, operator, evaluate=False), reason))
        raise Unsupported(f"cannot tell the sign of {self.value}")

    def reduce(self, relation: Boolean, reason: str) -> Derivation:
        """State a simpler relation that is equivalent, and go on with its left side."""
        difference = normal_form(self.value, self.givens)
        core = arrange.simplify(signs.sign_core(difference, self.givens), self.givens)
        claim = Iff(relation, sympy.Rel(core, 0, relation.rel_op, evaluate=False))
        return self.states(claim, reason).about(core)


def _joined(*groups: tuple[Step, ...]) -> tuple[Step, ...]:
    """The lines in order, each only once."""
    lines: dict[object, Step] = {}
    for group in groups:
        for step in group:
            lines.setdefault((step.claim, step.givens.constraints), step)
    return tuple(lines.values())
