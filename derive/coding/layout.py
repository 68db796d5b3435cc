"""The lines of a generated module."""

from __future__ import annotations

import ast
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import sympy
from sympy import Basic, Expr, Indexed, Symbol
from sympy.core.function import AppliedUndef

from derive import notation
from derive.algebra.givens import arguments, free_names, head
from derive.algebra.operators import BINDERS, with_minima
from derive.algebra.rewriting.rewrites import name_indices
from derive.coding.arrays import Writer
from derive.coding.plan import Plan
from derive.coding.stability import stable

WIDTH = 96
LONG = 24  # characters, from which what is written twice gets a name
_SHARED = {
    "expit": "chance",
    "logsumexp": "log_total",
    "exp": "weight",
    "solve": "solution",
    "inv": "inverse",
}


def source(plan: Plan, name: str, statement: str) -> str:
    parameters = [plan.identifiers[head(each)] for each in plan.inputs]
    parameters += [f"{plan.identifiers[each]}=None" for each in plan.shown_indices]
    writer = Writer(plan.givens, plan.identifiers, batched=_batched(plan))
    computing = _shared(list(_computing(plan, writer)), set(plan.identifiers.values()) | {name})
    body = [
        *_docstring(plan, statement),
        *_reading(plan, writer),
        *(line for each in computing for line in _wrapped(each)),
    ]
    text = "\n".join(body)
    scipy = [each for each in ("integrate", "special") if f"{each}." in text]
    imports = ["import numpy as np"] * ("np." in text) + [f"from scipy import {', '.join(scipy)}"] * bool(
        scipy
    )
    definition = f"def {name}({', '.join(parameters)}):\n{textwrap.indent(text, '    ')}\n"
    return "\n".join(imports) + "\n\n\n" * bool(imports) + definition


def _docstring(plan: Plan, statement: str) -> list[str]:
    lines = re.sub(r'[\\"\x00-\x09\x0b-\x1f]', "", statement).splitlines()
    notes = [
        f"{plan.identifiers[each.base]}: {_shape(each, plan)}{', with classes from 1' * _is_class(each, plan)}"
        for each in plan.inputs
        if isinstance(each, Indexed)
    ]
    notes += [
        f"{plan.identifiers[each]}: one entry, counted from {plan.givens.domain(each).lower}"
        for each in plan.shown_indices
    ]
    if len(lines) == 1 and not notes:
        return [f'"""{lines[0]}"""']
    return [f'"""{lines[0]}', *lines[1:], *[""] * bool(notes), *notes, '"""']


def _shape(array: Indexed, plan: Plan) -> str:
    spans = ((axis.lower, axis.upper) for axis in plan.givens.shape(array))
    sizes = (
        Writer(plan.givens, plan.identifiers).length(span) if span[1].is_finite is not False else "..."
        for span in spans
    )
    return ast.unparse(ast.parse(f"({', '.join(sizes)},)"))


def _is_class(name: Expr, plan: Plan) -> bool:
    domain = plan.givens.domain(name)
    return domain.integer and domain.lower == 1 and isinstance(domain.upper, Symbol)


def _values(plan: Plan) -> sympy.Tuple:
    return sympy.Tuple(*(each.value for each in plan.outputs), *plan.named.values(), *plan.conditions)


def _batched(plan: Plan) -> frozenset[Basic]:
    """In a formula for a number, with sums over one index at a time, every number may be a grid of values."""
    values = _values(plan)
    is_nested = any(len(each.limits) > 1 or each.function.has(*BINDERS) for each in values.atoms(*BINDERS))
    has_arrays = any(each.axes or each.value.is_Matrix for each in plan.outputs) or any(
        map(arguments, plan.named)
    )
    if is_nested or has_arrays or values.has(sympy.Integral):
        return frozenset()
    ends = sympy.Tuple(*(limits[1:] for each in values.atoms(*BINDERS) for limits in each.limits))
    numbers = {each for each in plan.inputs if isinstance(each, Symbol) and not ends.has(each)}
    return frozenset(numbers | {each for each in plan.named if numbers & plan.givens.dependencies(each)})


def _reading(plan: Plan, writer: Writer) -> Iterator[str]:
    """The arguments as arrays, their sizes, and the checks without which a wrong shape would broadcast."""
    values, names = _values(plan), plan.identifiers
    places = {
        head(name) for each in values.atoms(Indexed) for index in each.indices for name in free_names(index)
    }
    counts = {
        name for each in values.atoms(*BINDERS) for limits in each.limits for name in limits[2].free_symbols
    }
    counts |= {
        name
        for each in plan.outputs
        for index in each.axes
        for name in plan.givens.domain(index).upper.free_symbols
    }
    counts |= {
        name
        for each in values.atoms(Indexed)
        for axis in plan.givens.shape(each)
        for name in axis.upper.free_symbols
    }
    conversions = defaultdict(list)
    for each in (each for each in plan.inputs if not isinstance(each, AppliedUndef)):
        kind, is_array = (
            "int" if head(each) in places | counts else "float",
            isinstance(each, Indexed) or each in writer.batched,
        )
        conversions[f"np.asarray({{}}, dtype={kind})" if is_array else f"{kind}({{}})"].append(
            names[head(each)]
        )
    for conversion, own in conversions.items():
        listed = ", ".join(own)
        each_of = f"({conversion.format('each')} for each in ({listed}))"
        yield f"{listed} = {each_of if len(own) > 2 else ', '.join(map(conversion.format, own))}"
    for size, (array, place) in plan.sizes.items():
        first = plan.givens.shape(array)[place].lower
        length = f"len({names[array.base]})" if place == 0 else f"{names[array.base]}.shape[{place}]"
        yield f"{names[size]} = {length}" + f" - {1 - first}" * (first != 1)
    yield from (f"{names[each]} = {value}" for each, value in plan.named.items() if value.is_Integer)
    shaped = [each for each in plan.inputs if isinstance(each, Indexed) and "..." not in _shape(each, plan)]
    if shaped:
        test = " or ".join(f"{names[each.base]}.shape != {_shape(each, plan)}" for each in shaped)
        wanted = ", ".join(f"{names[each.base]} {_shape(each, plan)}" for each in shaped)
        yield from (f"if {test}:", f'    raise ValueError("the shapes must be: {wanted}")')
    bounds = {
        _text(each, plan): ast.unparse(ast.parse(_along(writer, plan, arguments(each.lhs))(each)))
        for each in plan.bounds
    }
    if bounds:
        tests = [f"np.all({each})" for each in bounds.values()]
        listed = f"({' and '.join(tests)})" if len(tests) > 1 else tests[0]
        lines = (
            [f"if not {listed}:"]
            if len(listed) < WIDTH - 12
            else ["if not (", f"    {tests[0]}", *(f"    and {each}" for each in tests[1:]), "):"]
        )
        yield from (*lines, f"    raise ValueError({'this formula needs ' + ', '.join(bounds)!r})")


def _text(condition: Basic, plan: Plan) -> str:
    return re.sub(
        r"\s+", " ", notation.as_text(notation.latex(name_indices(condition, plan.givens), plan.givens))
    )


def _along(writer: Writer, plan: Plan, axes: Sequence[Expr]) -> Writer:
    return writer.along(
        {each: (plan.givens.domain(each).lower, plan.givens.domain(each).upper) for each in axes}
    )


def _computing(plan: Plan, writer: Writer) -> Iterator[str]:
    def written(value: Basic, axes: tuple[Expr, ...] = ()) -> str:
        return _along(writer, plan, axes).full(with_minima(stable(value, plan.givens)))

    for name, value in (each for each in plan.named.items() if not each[1].is_Integer):
        yield f"{plan.identifiers[head(name)]} = {written(value, arguments(name))}"
    for condition in plan.conditions:
        text = _text(condition, plan)
        yield f"if not np.all({written(condition)}): raise ValueError({'this formula needs ' + text!r})"
    results = []
    for output in plan.outputs:
        results.append(written(output.value, output.axes))
        if len(plan.outputs) > 1 and output.name is not None:
            if output.name not in plan.named:
                yield f"{plan.identifiers[head(output.name)]} = {results[-1]}"
            results[-1] = plan.identifiers[head(output.name)]
    if shown := plan.shown_indices:
        places = (
            f"{plan.identifiers[each]} - {plan.givens.domain(each).lower}" if each in shown else ":"
            for each in plan.outputs[0].axes
        )
        yield f"value = {results[0]}"
        results = [f"value if {plan.identifiers[shown[0]]} is None else value[{', '.join(places)}]"]
    yield f"return {', '.join(results)}"


def _shared(lines: list[str], taken: set[str]) -> list[ast.stmt]:
    """With a name for the logarithm of a large product, and for each long part that is computed twice."""
    statements = ast.parse("\n".join(lines)).body
    while (part := _repeated(statements)) is not None:
        function = (
            part.func.attr if isinstance(part, ast.Call) and isinstance(part.func, ast.Attribute) else ""
        )
        is_product = isinstance(part, ast.BinOp) and isinstance(part.op, ast.MatMult)
        statements = _named(
            statements, part, _SHARED.get(function, "product" if is_product else "part"), taken
        )
    for call in [each for each in ast.walk(statements[-1]) if isinstance(each, ast.Call)]:
        if ast.unparse(call.func) == "np.exp" and len(ast.unparse(statements[-1])) > WIDTH - 4 < 2 * len(
            ast.unparse(call)
        ):
            statements = _named(statements, call.args[0], "logarithm", taken)
    return statements


def _repeated(statements: list[ast.stmt]) -> ast.expr | None:
    nodes = [node for each in statements for node in ast.walk(each)]
    if any(isinstance(node, ast.Lambda) for node in nodes):
        return None
    parts = {ast.unparse(node): node for node in nodes if isinstance(node, ast.Call | ast.BinOp)}
    counts = Counter(ast.unparse(node) for node in nodes if isinstance(node, ast.Call | ast.BinOp))
    costly = (text for text, count in counts.items() if count > 1 and (len(text) > LONG or "@" in text))
    return parts.get(max(costly, key=len, default=""))


def _named(statements: list[ast.stmt], part: ast.expr, name: str, taken: set[str]) -> list[ast.stmt]:
    name = next(
        each for each in (name, *(f"{name}_{number}" for number in range(2, 999))) if each not in taken
    )
    taken.add(name)
    text, wanted = ast.unparse(part), ast.dump(part)

    class Replacing(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            return ast.Name(name, ast.Load()) if ast.dump(node) == wanted else self.generic_visit(node)

    first = next(place for place, each in enumerate(statements) if wanted in ast.dump(each))
    later = [Replacing().generic_visit(each) for each in statements[first:]]
    return [*statements[:first], *ast.parse(f"{name} = {text}").body, *later]  # type: ignore[list-item]


def _wrapped(statement: ast.stmt) -> list[str]:
    """A long sum has a line for each term."""
    text, value = ast.unparse(statement), getattr(statement, "value", None)
    if isinstance(statement, ast.Return) and isinstance(value, ast.Tuple):
        return [f"return {', '.join(map(ast.unparse, value.elts))}"]
    terms = []
    while isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add | ast.Sub) and len(text) > WIDTH - 4:
        terms.append(ast.unparse(ast.BinOp(ast.Name("_"), value.op, value.right))[2:])
        value = value.left
    if not terms or value is None:
        return text.splitlines()
    lead = "return" if isinstance(statement, ast.Return) else text.partition(" = ")[0] + " ="
    return [f"{lead} (", *(f"    {each}" for each in (ast.unparse(value), *terms[::-1])), ")"]
