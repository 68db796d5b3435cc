"""Choosing the blackboard's moves for a goal."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import sympy
from sympy import Expr, Indexed, IndexedBase, Symbol

from derive import notation
from derive.algebra import calculus
from derive.algebra.definitions import unabbreviated, value_of, written_out
from derive.algebra.givens import Givens, define, head
from derive.algebra.operators import Approach, At, BadQuestion, Unsupported
from derive.algebra.rewriting import arrange, folding, rewrites
from derive.blackboard import integration, kernels, likelihood, optimum, posterior, slopes
from derive.blackboard.derivation import Derivation, consider, start
from derive.blackboard.formula import Step
from derive.blackboard.laws import Inference
from derive.blackboard.letters import real, unused
from derive.finding import models, moments, stated
from derive.finding.question import Question, Reading, reading
from derive.notation.names import letter
from derive.probability.exact_answers import closed
from derive.probability.questions import Question as Asked
from derive.reading.symbols.facts import EXPECTATIONS, PROBABILITIES, Facts, calls
from derive.reading.symbols.names import stem
from derive.reading.symbols.operators import as_derivative
from derive.reading.syntax import Node, joined

# For each name: its moves, whether it takes the priors, and whether its densities must add up to 1.
NAMED: dict[str, tuple[Callable[[Inference], Derivation], bool, bool]] = {
    "likelihood": (likelihood.likelihood, False, False),
    "mle": (likelihood.likeliest, False, False),
    "map": (partial(likelihood.likeliest, with_priors=True), True, False),
    "posterior": (posterior.posterior, True, False),
    "evidence": (posterior.evidence, True, True),
    "predictive": (posterior.predictive, True, True),
    "fisher": (likelihood.fisher, False, True),
    "jeffreys": (likelihood.jeffreys, False, True),
}


def derivation(goal: str, given: Sequence[str], *, of: Sequence[str] = ()) -> Derivation:
    """Its steps are not yet verified."""
    question, word = (
        Question(goal.strip().strip("$").strip().removesuffix("=").strip(), of, given),
        goal.strip().lower(),
    )
    with reading():
        if word in NAMED:
            found = replace(_named(word, question), name=word)
        elif re.fullmatch(r"[a-z' -]{3,}", word) and not any(
            each.lstrip().lower().startswith(word) for each in given
        ):
            close = difflib.get_close_matches(word, NAMED, n=1)
            advice = (
                f"did you mean {close[0]}?"
                if close
                else f"write it in LaTeX, or use one of {', '.join(NAMED)}"
            )
            raise BadQuestion(f"there is no goal called {goal!r}: {advice}")
        elif of:
            raise BadQuestion(f"`of` goes with a goal that is a name: {', '.join(NAMED)}")
        else:
            found = _written(question)
    is_log = any(r"\log" in each for each in (goal, *given)) and not any(
        r"\ln" in each for each in (goal, *given)
    )
    return found.with_definitions().written({r"\ln": r"\log"} if is_log else {})


def _named(word: str, question: Question) -> Derivation:
    moves, with_priors, needs_totals = NAMED[word]
    if not question.of:
        raise BadQuestion(f"{word} needs `of`: the parameter that it is about")
    nodes = [each for text in question.of for each in question.parse(text, "of").bare.operands("list")]
    facts, laws = stated.separated(question.givens(*nodes))
    summaries = stated.summaries(facts, laws)
    read = Reading(nodes, facts, stated.indices(laws))
    model = models.read(read, [*nodes, *summaries], laws, len(nodes))
    unknowns = list(
        dict.fromkeys(models.as_variable(each, model.givens) for each in model.quantities[: len(nodes)])
    )
    inference = models.inference(model, unknowns, with_priors)
    if word == "map" and len(inference.priors) > len(inference.unknowns):
        raise BadQuestion(
            "other parameters have priors too: name them all in `of`, or leave those priors out"
        )
    if not inference.data and word not in ("posterior", "map"):
        raise BadQuestion(f"{word} needs the law of the observations")
    drawn = [
        each for each in model.laws if each.ranges and each.name not in {own.name for own in inference.data}
    ]
    for law in drawn if word in ("fisher", "jeffreys") else ():
        if law.name not in map(head, unknowns) and any(each.density.has(law.name) for each in inference.data):
            name = notation.plain(law.subject, model.givens)
            raise Unsupported(
                f"the information is not averaged over {name}: leave its law out, for the information given it"
            )
    for law in inference.data:
        if needs_totals or not (law.is_written or law.is_normalised):
            models.check_total(law, model.givens)
    for law in inference.priors if word == "evidence" else ():
        models.check_total(law, model.givens)
    numbers = model.quantities[len(nodes) :]
    return _at_values(moves(inference), dict(zip(numbers[::2], numbers[1::2], strict=True)))


def _at_values(found: Derivation, values: dict[Expr, Expr]) -> Derivation:
    """A result that holds for any data, with the size and the sums that were observed."""
    lines, results = found.with_definitions(), list[Step]()
    for line in (
        each for each in lines.results if each not in lines.remarks and each.claim.is_Equality and values
    ):
        general = value = written_out(line.claim.rhs, line.givens)
        for old, new in sorted(values.items(), key=lambda pair: pair[0].is_Symbol):
            value = (
                value.xreplace({old: new})
                if old.is_Symbol
                else folding.replaced(value, old, new, (), line.givens)
            )
        if value == general or value.has(sympy.Sum, sympy.Product):
            return found
        own = line.givens.declaration(line.claim.lhs)
        known = line.givens.unconstrained().plus(replace(own, value=value))  # type: ignore[type-var]
        lines = consider(line.claim.lhs, known).after(lines).becomes(value, "Put in what was observed.")
        results += lines.results
    return replace(lines, results=tuple(results)) if results else found


def _written(question: Question) -> Derivation:
    givens = question.givens(goal := question.parse(question.goal, "the goal"))
    if (
        goal.kind == "relation"
        and goal.parts[1].text in ("=", ":=")
        and stem(goal.parts[0])
        and len(goal.parts) == 3
    ):
        goal = goal.parts[2]
    facts = Facts.of(givens)
    meant = next((body for left, body in facts.definitions if left == goal), goal)
    others = [each for each in givens if meant not in each.items("relation")[1:]]
    if _search(meant):
        return _optimum(meant, others)
    if found := _over_vector(meant, others, question.goal):
        return found
    if goal.kind in ("relation", "logic", "list"):
        raise BadQuestion(
            "the goal is the left side of one line. To have a whole line checked, use `derive.check`"
        )
    asked = [own for node in (goal, *facts.bodies_under(goal)) for own, _ in calls(node)]
    defined = {left.items("term")[0].word for left, _ in facts.definitions} - {"P", "Pr"}
    if not any(map(as_derivative, goal.walk())) and any(
        (each.word in (*EXPECTATIONS, *PROBABILITIES) and each.word not in defined) or "KL" in each.spelling
        for each in asked
    ):
        return replace(moments.derivation(question, goal, question.goal), name="moment")
    read = Reading([goal], facts, reads_laws=True)
    value = read.scope.value(goal)
    read.close(value.entry)
    entry, indices = read.lettering.entry(value.entry, [each.symbol for each in value.axes])
    entry = read.clean(entry)
    known, names, functions = read.abbreviations(read.givens)
    if (
        isinstance(entry, sympy.Derivative)
        and not entry.has(Asked)
        and not _has_operator(entry.expr)
        and _is_plain(entry, indices)
    ):
        function = _as_name(entry.expr, names, functions, known)
        variables = (
            entry.variables
            if len(indices) < 2 or entry.variables[0].indices[0] == indices[0]
            else entry.variables[::-1]
        )
        found = slopes.differentiated(
            function, variables, known, [each for each in names if each != function]
        )
        return replace(
            found, name=("gradient" if len(variables) == 1 else "hessian") if indices else "derivative"
        )
    if not _has_operator(entry) and not entry.has(sympy.Sum, sympy.Product):
        raise BadQuestion("the goal has no derivative, optimum, integral, sum or moment to work out")
    name = IndexedBase("goal#", real=True)[indices] if indices else real("goal#")
    whole = {"vector" if len(indices) == 1 else "matrix": question.goal} if indices else {}
    latex = rf"\left[ {question.goal} \right]_{{{'#1#2'[: 2 * len(indices)]}}}" if indices else question.goal
    lines = consider(name, known.plus(define(name, entry, latex=latex, **whole))).about(
        name, _answered(entry, known)
    )
    if entry.has(sympy.Derivative, At):
        lines = lines.becomes(
            rewrites.contract(calculus.carry_out(lines.value, known), known), "Carry out the derivatives."
        )
        lines = (
            integration.worked_out(lines)
            if integration.is_open(lines.value)
            else lines.tidy().folded(*names).tidy()
        )
    else:
        lines = integration.worked_out(lines)
    if not lines.steps:
        raise Unsupported("it has no shorter form")
    return replace(lines, name="derivative" if entry.has(sympy.Derivative) else "total")


def _answered(expression: Expr, givens: Givens) -> Expr:
    """With a formula in place of each density or moment of a named law."""
    found = {each: arrange.arrange(closed(each, givens), givens) for each in expression.atoms(Asked)}
    if any(each.has(Asked) for each in found.values()):
        raise Unsupported("a moment or a probability in it has no closed form")
    return rewrites.name_indices(expression.xreplace(found), givens)


def _has_operator(expression: Expr) -> bool:
    return expression.has(sympy.Derivative, At, Approach) or integration.is_open(expression)


def _is_plain(slope: sympy.Derivative, indices: Sequence[Symbol]) -> bool:
    """Whether it is a derivative of a number, by numbers or by one array."""
    arrays = (
        {each.base for each in slope.variables if isinstance(each, Indexed) and each.has(*indices)}
        if indices
        else set()
    )
    return (
        len(arrays) < 2
        and not set(indices) & slope.expr.free_symbols
        and (not indices or all(isinstance(each, Indexed) for each in slope.variables))
    )


def _as_name(value: Expr, names: Sequence[Expr], functions: Sequence[Expr], givens: Givens) -> Expr:
    """The author's name for a quantity, or else the quantity in the author's names."""
    own = rewrites.canonical(value, givens)
    same = (each for each in functions if rewrites.canonical(unabbreviated(each, givens), givens) == own)
    return next(same, None) or rewrites.name_indices(folding.fold(value, names, givens), givens)


def _over_vector(integral: Node, givens: list[Node], latex: str) -> Derivation | None:
    """An integral over all the entries of a vector, which the reader of claims does not know."""
    sign, *factors = integral.items("term")
    factors = [each for each in factors if each != Node("mark", "gap")]
    if (
        sign.word != r"\int"
        or sign.script("^")
        or len(factors) < 3
        or factors[-2].word != "d"
        or not stem(factors[-1])
    ):
        return None
    body, variable = joined("term", factors[:-2]), factors[-1]
    read = Reading([body, variable], Facts.of(givens))
    if not read.scope.value(variable).axes:
        return None
    if (region := sign.script("_")) and region.word != "bb R":
        raise Unsupported(
            "an integral over a vector is over all its values: give any constraint among the givens"
        )
    model = models.read(read, [variable, body], [], variables=1)
    unknown = models.as_variable(model.quantities[0], model.givens)
    known, condition = models.with_ranges([unknown], model.givens, model.stated)
    function, name = real(unused(known, "f", "g")), real("goal#")
    own = f"{letter(str(function))}({notation.whole(unknown, known)})"
    lines = start(
        function, known.plus(define(function, model.quantities[1], latex=own)), "Name the integrand."
    )
    split = kernels.split(lines, unknown, condition is not sympy.true)
    return replace(kernels.integrated(split, unknown, condition, name, latex).tidy(), name="total")


# Optima


def _search(side: Node) -> Node | None:
    return side if side.items("sum")[0].items("term")[0].word in ("argmax", "argmin") else None


def _optimum(search: Node, givens: list[Node]) -> Derivation:
    first, *others = search.items("sum")
    sign, *body = first.items("term")
    if (below := sign.script("_")) is None or not (body or others):
        raise BadQuestion(f"write the variable under {sign.word}, and the function after it")
    function = joined("sum", [*([joined("term", body)] if body else []), *others])
    variables, conditions = _searched(below)
    read = Reading([function, *variables], Facts.of([*givens, *conditions]), reads_laws=True)
    model = models.read(read, [*variables, function], [], len(variables))
    unknowns = [models.as_variable(each, model.givens) for each in model.quantities[:-1]]
    known, condition = models.with_ranges(unknowns, model.givens, model.stated)
    is_least, value = sign.word == "argmin", model.quantities[-1]
    named, names, functions = read.abbreviations(known)
    own = _as_name(value, names, functions, named)
    fixed = [each for each in names if not {*map(head, unknowns)} & named.dependencies(each)]
    known = known.plus(*map(named.declaration, fixed))
    value = rewrites.name_indices(folding.fold(value, fixed, known), known)
    label = unused(known, "J", "F", "G")
    latex = f"{letter(label)}({', '.join(notation.whole(each, known) for each in unknowns)})"
    latex = notation.latex(own, named) if named.is_defined(own) and is_least else latex
    loss = real(label)
    lines = consider(loss, known.plus(define(loss, value if is_least else -value, latex=latex)))
    lines = lines.becomes(
        _answered(value_of(loss, lines.givens), known),
        "The function to minimise." if is_least else "Change the sign, and minimise.",
    )
    found = optimum.minimise(lines.adopted(), {each: known.domain(each) for each in unknowns}, condition)
    return replace(found, name=sign.word)


def _searched(below: Node) -> tuple[list[Node], list[Node]]:
    """The variables under the sign, and what is said of them there."""
    variables, conditions, is_after = list[Node](), list[Node](), False
    for part in (each for side in below.bare.items("condition") for each in side.items("list")):
        if part.kind == "mark":
            is_after |= part.text != ","
            continue
        conditions += [part] * (part.kind == "relation")
        sides = [each for each in part.items("relation")[::2] if each.kind != "number"]
        if not is_after and (stem(sides[0]) or sides[0].kind == "brackets"):
            variables += sides[0].bare.operands("list")
    if not variables:
        raise BadQuestion(f"{below.spelling} names no variable")
    return list(dict.fromkeys(variables)), conditions
