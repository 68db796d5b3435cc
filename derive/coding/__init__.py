"""A formula as the source of a numpy function, for a person to read and keep. Others use `module`.

`plan` says what the function takes and names, `stability` rewrites what would overflow, `arrays` writes index
notation as numpy, `layout` makes the lines, and `trial` runs the result against the formula in mpmath.
"""

from __future__ import annotations

import keyword
from collections.abc import Sequence

from derive import notation
from derive.coding import layout, trial
from derive.coding.plan import RESERVED, Plan, identifier

__all__ = ["module"]


def module(results: Sequence[notation.Line], statement: str, name: str | None, default: str) -> str:
    if name is not None and (
        not isinstance(name, str)
        or not name.isidentifier()
        or keyword.iskeyword(name)
        or name in RESERVED - {"map", "value"}
    ):
        raise ValueError(f"{name!r} cannot be the name of the function")
    plan, name = Plan.of(results), name or identifier(default or "formula")
    source = layout.source(plan, name, notation.as_text(statement))
    trial.check(source, name, plan)
    return source
