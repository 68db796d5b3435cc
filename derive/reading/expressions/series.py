"""Sums and products, and what they run over."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import sympy
from sympy import Expr, Product, S, Sum, Symbol

from derive.reading.errors import Unreadable
from derive.reading.expressions import conditions, functions
from derive.reading.expressions.arithmetic import dots, products
from derive.reading.expressions.chance import probability
from derive.reading.expressions.chance.scope import ModelScope
from derive.reading.symbols import facts
from derive.reading.symbols.names import Slot, is_small_latin, letters, stem
from derive.reading.symbols.operators import free_letters
from derive.reading.symbols.scope import Binding
from derive.reading.symbols.survey import bound_by, is_series
from derive.reading.symbols.tensors import Factor, Span, Tensor
from derive.reading.syntax import Node, Parts, first_place, joined

_PLACE = Node("name", "#")


@dataclass
class Ranges:
    limits: list[tuple[Symbol, Expr, Expr]] = field(default_factory=list)  # the outermost first
    bindings: dict[Slot, Binding] = field(default_factory=dict)
    listed: dict[Symbol, tuple[Expr, ...]] = field(default_factory=dict)
    weight: Expr = S.One  # 1 where the conditions under the sign hold, and 0 elsewhere


def read(parts: Parts, scope: ModelScope) -> Factor | None:
    operator, rest = parts[0], parts[1:]
    if not is_series(operator):
        return None
    is_sum = operator.word in (r"\sum", "Sigma")
    variables = bound_by(operator) or _summed_entry(operator, scope) or [implicit_index(rest, scope)]
    own = {scope.survey.letter(each) for each in variables}
    end = first_place(
        is_series(each) and own & letters(joined("list", bound_by(each) or variables)) for each in rest
    )
    while end < len(rest) and end and (rest[end - 1].kind == "mark" or rest[end - 1].word in ("log", "ln")):
        end -= 1
    if not is_sum:
        end = _end_of_product(operator, rest[:end], own, scope)
    ranges = read_ranges(operator, variables, scope)
    with scope.bound(ranges.bindings):
        body = products.product(rest[: end or len(rest)], scope)
    if body.axes and not is_sum:
        raise Unreadable("a product of vectors or matrices over an index is not known")
    entry = body.entry * ranges.weight if is_sum else body.entry**ranges.weight
    return body.map(lambda _: over(Sum if is_sum else Product, entry, ranges)), rest[end or len(rest) :]


def _summed_entry(operator: Node, scope: ModelScope) -> list[Node]:
    """Under a sum, yᵢ ∈ {0, 1} gives the values of yᵢ, or picks the i that have them."""
    subject, *said = (operator.script("_") or operator).items("relation")
    if not operator.script("_") or not stem(subject) or not subject.script("_"):
        return []
    way = f"the sum runs over the values of {subject.spelling}"
    if not said:
        scope.caveats.minor_doubt(
            f"the range of {subject.spelling} is not clear: write the limits of its sum"
        )
    has_values = len(said) == 2 and (said[0].text == "in" or operator.script("^"))
    return [subject] if has_values and not scope.choose(("entry", operator.start), way, "") else []


def over(binder: type, entry: Expr, ranges: Ranges) -> Expr:
    for limits in reversed(ranges.limits):
        if values := ranges.listed.get(limits[0]):
            join = {Sum: sympy.Add, Product: sympy.Mul}.get(binder, sympy.Max)
            entry = join(*(entry.xreplace({limits[0]: value}) for value in values))
        else:
            entry = binder(entry, limits)
    return entry


def _end_of_product(operator: Node, body: Parts, own: set[str], scope: ModelScope) -> int:
    using = [place for place, part in enumerate(body) if free_letters(part) & own]
    end = using[-1] + 1 if using else len(body)
    while (
        end < len(body)
        and body[end].base.kind == "brackets"
        and stem(body[end - 1])
        and body[end - 1].word in ("p", "f", "P")
    ):
        end += 1
    way = "the product ends at the last factor with its index"
    is_short = end < len(body) and scope.choose.excuse(
        ("product", operator.start), way, passes=functions.is_set_off(body, end, scope)
    )
    return end if is_short else len(body)


def implicit_index(body: Parts, scope: ModelScope) -> Node:
    indices = (
        index
        for each in facts.pieces(joined("term", body or [_PLACE]))
        for index in scope.reference(each).indices
    )
    named = (index for index in indices if is_small_latin(index) and index.kind == "name")
    found = [index for index in named if (scope.reference(index).name, 0) not in scope.bindings]
    found = list(dict.fromkeys(found))
    if not found:
        raise Unreadable("a sum or product has no index: write it under the sign")
    if len(found) == 1:
        return found[0]
    scope.caveats.doubt("a sum or product does not say which index it runs over")
    return found[
        scope.choose(("index", body[0].start), *(f"the sum runs over {each.text}" for each in found))
    ]


def read_ranges(operator: Node, variables: list[Node], scope: ModelScope) -> Ranges:
    below, above = operator.script("_"), operator.script("^")
    written = [
        each for side in (below.operands("condition") if below else ()) for each in facts.statements(side)
    ]
    if any(not each.parts for each in operator.scripts) or any(
        word in ("or", "else") or word.startswith("text") or not _is_range(each) for word, each in written
    ):
        raise Unreadable(f"the range of {operator.spelling} cannot be read")
    said = [each for _, each in written if each.kind == "relation"]
    steps = (step for chain in said for step in facts.links(chain))
    said = [facts.relation(each, sign, right) for left, sign, right in steps for each in left.items("term")]
    if (
        len(said) == 1
        and len(variables) == 1
        and said[0].parts[1].text in ("<", "!=", "<=", ">")
        and is_small_latin(other := said[0].parts[2])
        and other.word in scope.survey.index_letters - scope.survey.size_letters
        and other.kind == "name"
        and not scope.knows(scope.reference(other).name)
    ):
        ways = (f"the sum runs over {other.text} too", f"{other.text} is free in the sum")
        variables = variables if scope.choose(("pair", operator.start), *ways) else [*variables, other]
    ranges, ends = Ranges(), {variable: _ends(variable, variables, said, above) for variable in variables}
    for variable in variables:
        if not any(ends[variable][:2]) and (outcomes := probability.support(variable, scope)):
            ranges.limits.append(outcomes[0].limits)
            ranges.bindings |= scope.binding(variable, Tensor(outcomes[1]))
            continue
        symbol = scope.shapes.symbol(scope.survey.letter(variable))
        with scope.bound(ranges.bindings):
            span = _span(variable, symbol, *ends[variable], ranges, scope)
        scope.shapes.spans.setdefault(symbol, span)
        ranges.limits.append((symbol, *span))
        ranges.bindings |= scope.binding(variable, Tensor(symbol))
    with scope.bound(ranges.bindings):
        ranges.weight *= sympy.Mul(*(conditions.indicator(each, scope) for each in said))
    return ranges


def _is_range(statement: Node) -> bool:
    """Whether it is a relation, or only names variables."""
    names = statement.bare.operands("term")
    return statement.kind == "relation" or all(each.is_dots or stem(each) for each in names)


def _ends(
    variable: Node, variables: list[Node], said: list[Node], above: Node | None
) -> tuple[Node | None, Node | None, Node | None]:
    """The first value, the last value or the set of a variable. What gives them is taken out of `said`."""
    first, last, within = None, above, None
    for each in list(said):
        left, mark, right = each.parts
        sign = mark.text
        if right == variable and left not in variables and sign in ("<", "<="):
            left, sign, right = right, sign.replace("<", ">"), left
        if left != variable or right in variables:
            continue
        beyond = joined("sum", [right, Node("mark", "+-"[sign == "<"]), Node("number", "1")])
        shifted = beyond if sign in "<>" else right
        if sign == "in" and within is None and first is None and last is None:
            within = right
        elif within is not None:
            continue  # the other conditions then weigh the members of the set
        elif sign in ("=", ">=", ">") and first is None:
            first = shifted
        elif sign in ("<=", "<") and last is None:
            last = shifted
        else:
            continue
        said.remove(each)
        if (
            any(variable in other.parts and set(other.parts[::2]) <= set(variables) for other in said)
            and sign != "in"
        ):
            # In 1 ≤ i < j ≤ n, both indices share both ends.
            said += [
                facts.relation(other, mark.text if each.parts[0] == variable else sign, right)
                for other in variables[variables.index(variable) + 1 :]
                if sign in (">=", ">")
            ]
    bounds = (each.parts for each in said if each.parts[1].text == "<=")
    later = [parts[2] for parts in bounds if parts[0] in variables and parts[2] not in variables]
    return first, last or next(iter(later), None), within


def _span(
    variable: Node,
    symbol: Symbol,
    first: Node | None,
    last: Node | None,
    within: Node | None,
    ranges: Ranges,
    scope: ModelScope,
) -> Span:
    own = scope.symbol(variable)
    usual = scope.shapes.spans.setdefault(own, scope.shapes.unknown())
    domain = scope.granted.domains.get(own)
    if within is not None and (name := stem(within)) and not within.word.startswith("bb"):
        if name.letter.lower() not in (f"cal {own.name.lower()}", own.name.lower()):
            members = scope.free(replace(name, marks=(*name.marks, within.spelling, "has")), [symbol])
            ranges.weight *= sympy.KroneckerDelta(members.entry, 1)
            scope.granted.roles[members.entry.base] = "count"
            scope.caveats.doubt(f"the set {within.spelling} has no definition")
    elif within is not None:
        allowed = conditions.read_set(within, scope)
        domain = allowed.domain
        if allowed.axes or not (domain.integer or domain.values):
            raise Unreadable(f"a sum or product over {within.spelling} is not known")
        for hole in allowed.excluded:
            ranges.weight *= 1 - sympy.KroneckerDelta(symbol, hole)
    if first is not None and last is not None:
        span = (scope.whole(first, "size"), scope.whole(last, "size"))
        scope.shapes.suggest_later(usual, span)
        forwards = None if scope.table.has_bound(*span) else dots.runs_forwards(span)
        if forwards is not None and scope.choose("forwards", "", "no range runs backwards"):
            scope.granted.assume(forwards)
        # An upper limit is a positive integer, and so may the n of ⌊n/2⌋ be.
        for stair in span[1].atoms(sympy.floor, sympy.ceiling):
            if scope.choose.excuse("rounded end", "what is rounded in an upper limit is positive"):
                scope.granted.assume(sympy.Gt(stair.args[0], 0, evaluate=False))
        return span
    if domain is not None and first is None and last is None and (domain.integer or domain.values):
        ranges.listed |= {symbol: domain.values} if domain.values else {}
        return domain.lower, domain.upper
    span = scope.shapes.unknown()
    scope.shapes.suggest_later(span, usual)
    scope.granted.inferred.append(
        (span, f"the range of {variable.spelling} is not clear: write the limits of its sum")
    )
    if first is not None and scope.survey.letter(variable) not in scope.survey.subscript_letters:
        return scope.whole(first, "size"), S.Infinity
    if first is None and last is None:
        if scope.survey.letter(variable) not in scope.survey.subscript_letters:
            scope.caveats.minor_doubt(
                f"the range of {variable.spelling} is not clear: write the limits of its sum"
            )
        return span
    scope.shapes.spans[symbol] = span
    return (scope.whole(first, "size") if first else S.One, scope.whole(last, "size") if last else span[1])
