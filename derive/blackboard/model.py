"""A regression model: from one observation's density to its loss, derivatives and numpy kernels."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, wraps
from typing import Any

import sympy
from mpmath import MPContext
from sympy import Expr, IndexedBase, Product, Sum, Symbol, exp, log

from derive.algebra import signs
from derive.algebra.binding import substitute
from derive.algebra.calculus import differentiate
from derive.algebra.definitions import unfold
from derive.algebra.domains import Domain, exact
from derive.algebra.givens import Declaration, Fact, Givens, Notation, declare, define, head
from derive.algebra.normal import normal_form
from derive.algebra.operators import Unsupported, derivative
from derive.algebra.polynomials import cancels
from derive.algebra.rewriting import arrange, solving
from derive.blackboard.derivation import Derivation, consider, start
from derive.blackboard.letters import FEATURES, ROWS, K, array, d, features, i, j, k, l, r, real, rows, s
from derive.blackboard.observation import Observation, Support, as_givens, check_reserved, find
from derive.kernels import ArrayFunction, Kernels, stabilise
from derive.kernels.precise import in_mpmath
from derive.verdict import Verdict

phi, beta, W, z, ell = map(array, ("phi", "beta", "W", "z", "ell"))
L, J, J_MAP, prior_density = map(real, ("L", "J", "J_MAP", "prior"))


def _derived(method: Callable[[Model], Derivation]) -> Callable[[Model], Derivation]:
    """Derive on first use, and name the result after the model and the method."""

    @wraps(method)
    def once(model: Model) -> Derivation:
        if method not in model._derivations:
            model._derivations[method] = replace(method(model), name=f"{model.name}.{method.__name__}")
        return model._derivations[method]

    return once


class Model:
    """Independent observations, each with an outcome y whose density depends on a linear score z.

    `density` is a SymPy expression in a symbol z, or in an array z[k] for k from 1 to K, and in a symbol y;
    pass `score` and `outcome` if they have other names. `support` is where y lies, such as {0, 1}. `prior` is
    the density of each coefficient, in a symbol w or in `coefficient`. `given` declares or defines other names.
    """

    def __init__(
        self,
        density: Expr,
        *,
        score: Symbol | IndexedBase | None = None,
        outcome: Symbol | None = None,
        support: Support | None = None,
        prior: Expr | None = None,
        coefficient: Symbol | None = None,
        penalize_intercept: bool = False,
        given: Fact | Iterable[Fact] = (),
        name: str = "model",
    ) -> None:
        self.name = name
        self.penalize_intercept = penalize_intercept
        self._one = Observation.read(density, score, outcome, support, as_givens(given))
        self._derivations: dict[object, Derivation] = {}
        self._cited: dict[str, str] = {}
        self._prior: tuple[Expr, Symbol] | None = None
        if prior is not None:
            weight = find(prior := exact(prior), self._one.givens, coefficient, "w", "coefficient")
            check_reserved(
                self._one.givens.dependencies(prior) - {weight}, ("z", "y", "i", "j", "k", "n", "d")
            )
            self._prior = (prior, weight)

    def __repr__(self) -> str:
        return f"Model({self._one.density})"

    def _repr_latex_(self) -> str:
        return self.likelihood()._repr_latex_()

    # What the model is

    @property
    def support(self) -> Domain:
        """Where an outcome lies. With one score for each class, it is the class's number."""
        return self._one.givens.domain(self._one.outcome)

    @property
    def _row_outcome(self) -> Expr:
        return self._one.in_row(self._one.outcome)

    @property
    def scores(self) -> int | str | None:
        """How many scores a row has: None for a scalar, "classes" for one for each class, or their number."""
        count = self._one.count
        return None if count is None else "classes" if count == K else int(count)

    @cached_property
    def is_shift_invariant(self) -> bool:
        """Whether adding one number to all of a row's scores is known to leave its density unchanged."""
        if self._one.count is None:
            return False
        density = unfold(self._one.density, self._one.givens)
        shifted = substitute(
            density, {self._one.score: lambda index: self._one.score[index] + real("_shift")}
        )
        return cancels(normal_form(shifted - density, self._one.givens))

    @cached_property
    def _givens(self) -> Givens:
        density = self._one.in_row(self._one.density)
        if self._one.count is None:
            coefficients = declare(
                beta[j], vector=r"\boldsymbol{\beta}", meaning="the coefficients, intercept first"
            )
        else:
            coefficients = declare(
                W[k, j],
                latex="w_{#1#2}",
                vector=r"\mathbf{w}_{#1}",
                matrix="W",
                meaning="the coefficients of a class",
            )
        return Givens(
            ROWS,
            FEATURES,
            self._one.row_givens(),
            coefficients,
            declare(phi[i, j], vector=r"\boldsymbol{\phi}_{#1}", meaning="1, then the features of a row"),
            define(self._score(k), Sum(phi[i, j] * self._coefficient(k, j), features), meaning="the score"),
            define(ell[i], -log(density), latex=r"\ell_{#1}", meaning="the loss of one observation"),
            define(L, Product(density, rows), meaning="the likelihood"),
            define(J, -log(L), meaning="the loss of all the observations"),
        )

    def _score(self, group: Expr) -> Expr:
        return z[i] if self._one.count is None else z[i, group]

    def _coefficient(self, group: Expr, feature: Expr) -> Expr:
        return beta[feature] if self._one.count is None else W[group, feature]

    @cached_property
    def _abbreviations(self) -> list[Expr]:
        return [self._one.in_row(each.name) for each in self._one.abbreviations]

    # Derivations

    @_derived
    def likelihood(self) -> Derivation:
        """The probability of all the outcomes, given the coefficients."""
        return start(L, self._givens, "The observations are independent, so their probabilities multiply.")

    @_derived
    def loss(self) -> Derivation:
        """The negative logarithm of the likelihood, and of the prior if there is one."""
        if self._prior is None:
            return self._data_loss()
        posterior = consider(-log(L * prior_density), self.penalty().givens)
        split = posterior.becomes(
            J - log(prior_density), "The posterior is proportional to likelihood times prior."
        )
        known = split.using(self._recall(self._data_loss(), "loss"), self._recall(self.penalty(), "penalty"))
        return known.drop_constants(
            self._coefficient(k, j), J_MAP, latex=r"J_{\mathrm{MAP}}", meaning="the loss with its prior"
        )

    @_derived
    def gradient(self) -> Derivation:
        """The derivative of the loss in each coefficient."""
        return self._with_prior(self._data_gradient, "gradient", self._coefficient(r, j))

    @_derived
    def hessian(self) -> Derivation:
        """The second derivatives of the loss."""
        return self._with_prior(
            self._data_hessian, "hessian", self._coefficient(r, j), self._coefficient(s, l)
        )

    @_derived
    def penalty(self) -> Derivation:
        """The negative logarithm of the prior."""
        if self._prior is None:
            raise ValueError("this model has no prior")
        density, weight = self._prior
        each = substitute(density, {weight: self._coefficient(k, j)})
        covered = [
            (j, 0 if self.penalize_intercept else 1, d),
            *([(k, 1, self._one.count)] if self.scores else []),
        ]
        whole = r"p(W)" if self.scores else r"p(\boldsymbol{\beta})"
        meaning = "the prior of the coefficients"
        givens = self._givens.plus(
            define(prior_density, Product(each, *covered), latex=whole, meaning=meaning)
        )
        reason = "The coefficients are independent before any data are seen."
        return start(prior_density, givens, reason).negative_log().take_out_constants()

    def _recall(self, derivation: Derivation, part: str) -> Derivation:
        """Cite a result that the course has under a name of its own; otherwise keep all its steps."""
        return replace(derivation, name=self._cited[part]).recalled() if part in self._cited else derivation

    def _data_loss(self) -> Derivation:
        entropy = self._recall(
            self.likelihood().negative_log(J, meaning="the loss of all the observations"), "cross_entropy"
        )
        return (
            entropy.expand(*self._abbreviations)
            .split_logarithms()
            .simplify("Multiply out, and gather the terms.")
        )

    @cached_property
    def _row_slope(self) -> Derivation:
        """The derivative of one row's loss in its score."""
        written = unfold(ell[i], self._givens, lambda name: head(name) != z)
        row = consider(ell[i], self._givens).becomes(
            arrange.simplify(written, self._givens),
            "The loss is a sum over the rows. This is the term of one.",
        )
        return row.differentiate(self._score(r)).in_terms_of(*self._abbreviations).simplify()

    def _row_curvature(self, slope: Derivation) -> Derivation:
        return slope.differentiate(self._score(s)).in_terms_of(*self._abbreviations).simplify()

    def _score_slope(self, group: Expr, coefficient: Expr) -> Derivation:
        linear = start(self._score(group), self._givens, "The score is linear in the coefficients.")
        return linear.differentiate(coefficient)

    def _data_gradient(self) -> Derivation:
        coefficient = self._coefficient(r, j)
        inner = self._score_slope(r, coefficient)
        chain = Sum(derivative(ell[i], self._score(r)) * inner.subject, rows)
        reason = "Chain rule: in each row, {} acts only through {}."
        total = consider(derivative(J, coefficient), self._givens).becomes(
            chain, reason, coefficient, self._score(r)
        )
        return total.using(self._row_slope, inner)

    def _data_hessian(self) -> Derivation:
        first, second = self._coefficient(r, j), self._coefficient(s, l)
        gradient = self._recall(self._data_gradient(), "gradient")
        slope = self._recall(self._row_slope, "gradient")
        curvature = self._row_curvature(slope)
        chain = Sum(curvature.subject * phi[i, j] * phi[i, l], rows)
        total = consider(derivative(J, first, second), self._givens)
        chained = total.becomes(chain, "Chain rule again, through {}.", self._score(s))
        return chained.using(curvature).after(gradient)

    def _with_prior(self, of_data: Callable[[], Derivation], part: str, *variables: Expr) -> Derivation:
        if self._prior is None:
            return of_data()
        data, prior = self._recall(of_data(), part), self._recall(self.penalty(), "penalty")
        slopes = [] if self.penalize_intercept else [variable.indices[-1] >= 1 for variable in variables]
        prior = prior.assuming(*slopes)
        for variable in variables:
            prior = prior.differentiate(variable).simplify()
        if slopes:
            cases = sympy.Piecewise((prior.value, sympy.And(*slopes)), (0, True))
            prior = replace(prior, givens=self.penalty().givens).becomes(
                cases, "The prior leaves the intercept free."
            )
        total = consider(derivative(J_MAP, *variables), self.loss().givens)
        return total.becomes(data.subject + prior.subject, "The derivative of a sum.").using(data, prior)

    # Numbers

    @cached_property
    def kernels(self) -> Kernels:
        """One row's loss and its derivatives in the score, as numpy functions of the score and the outcome."""
        one = self._one
        return Kernels(-log(one.density), (one.score, one.outcome), one.givens, (r, s) if one.count else ())

    @cached_property
    def prior_kernels(self) -> Kernels | None:
        """The same for the negative log prior of one coefficient, without its constant."""
        if self._prior is None:
            return None
        density, weight = self._prior
        terms = sympy.Add.make_args(stabilise(-log(density), self._one.givens))
        return Kernels(sympy.Add(*(term for term in terms if term.has(weight))), (weight,), self._one.givens)

    @cached_property
    def mean(self) -> ArrayFunction | None:
        """The mean outcome as a function of the score, if the slope of the loss is linear in the outcome.

        A density's slope has mean 0, so the mean is then the outcome at which the slope vanishes.
        """
        one = self._one
        givens = one.givens.plus(declare(one.outcome, sympy.Interval(-sympy.oo, sympy.oo)))
        variable = one.score if one.count is None else one.score[1]
        try:
            slope = differentiate(
                normal_form(unfold(-log(one.density), givens), one.givens), variable, givens
            )
            if one.count == K or not cancels(
                normal_form(derivative(slope, one.outcome, one.outcome), givens)
            ):
                return None
            mean = solving.solve(slope, one.outcome, givens)
        except Unsupported:
            return None
        stable = exp(stabilise(log(mean), givens)) if signs.is_positive(mean, givens) else mean
        return ArrayFunction(stable, (one.score,), size=one.count)

    def verify(self) -> Verdict:
        """Check every step of the loss and its derivatives, the kernels, and the bound on the curvature's change."""
        from derive.verify import verify  # late: a fit verifies nothing

        steps = [
            step.verify() for each in (self.loss(), self.gradient(), self.hessian()) for step in each.steps
        ]
        for each in filter(None, (self.kernels, self.prior_kernels)):
            steps += [verify(claim, each.givens) for claim in each.claims()]
        rate = self.kernels.curvature_rate
        return Verdict.of_steps(
            steps + [verify(each, self.kernels.givens) for each in (rate.claims if rate else ())]
        )


def as_plain(model: Model) -> dict[str, Any]:
    """Its arguments, in SymPy's and Python's own types."""
    one, (prior, coefficient) = model._one, model._prior or (None, None)
    given = [(each.name, vars(each.domain), each.value, vars(each.notation)) for each in one.givens]
    return {
        "density": one.density,
        "score": one.score,
        "outcome": one.outcome,
        "prior": prior,
        "coefficient": coefficient,
        "penalize_intercept": model.penalize_intercept,
        "given": (given, one.givens.constraints),
        "name": model.name,
    }


def from_plain(arguments: dict[str, Any]) -> Model:
    given, constraints = arguments["given"]
    declarations = (
        Declaration(name, Domain(**domain), value, Notation(**shown)) for name, domain, value, shown in given
    )
    arguments = arguments | {"given": Givens(*declarations).assuming(*constraints)}
    return Model(**arguments)


def row_derivative(
    model: Model, order: int, constants: Mapping[str, float], context: MPContext
) -> Callable[..., Any]:
    """One row's slope or curvature as the book derives it, without the kernels' rewriting.

    It is a function of the scores, the outcome, and `order` places among the scores, from 0.
    """
    derivation = model._row_slope if order == 1 else model._row_curvature(model._row_slope)
    formula = unfold(derivation.value, model._givens, lambda name: head(name) != z)
    arguments = (z, head(model._row_outcome), i, K, *(r, s)[:order])
    function = in_mpmath(formula, arguments, constants, context)

    def at(scores: Sequence[Any], outcome: object, *places: int) -> object:
        entries = {(0, place + 1): each for place, each in enumerate(scores)} if model.scores else scores
        return function(entries, [outcome], 0, len(scores), *(place + 1 for place in places))

    return at
