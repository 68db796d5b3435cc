"""The one table of constructs. Each is handed the scope, through which it reads its own parts."""

from __future__ import annotations

from derive.reading.expressions import calculus, calls, pieces, series
from derive.reading.expressions.arithmetic import dots, products
from derive.reading.expressions.chance.scope import ModelScope
from derive.reading.symbols.scope import Constructs
from derive.reading.symbols.tensors import Factor
from derive.reading.syntax import Parts

# The first that recognises the start of some parts reads it.
_FACTORS = (dots.read, series.read, calculus.read, calls.read)


def _factor(parts: Parts, scope: ModelScope) -> Factor:
    found = next(filter(None, (read(parts, scope) for read in _FACTORS)), None)
    return found or (pieces.piece(parts[0], scope), parts[1:])


CONSTRUCTS = Constructs(products.evaluate, _factor, pieces.piece, series.read_ranges)
