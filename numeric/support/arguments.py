"""Checking the single numbers and flags that a user passes."""

from __future__ import annotations

import math
import numbers
from typing import cast

from numeric.support.wording import shown


def read_amount(value: object, name: str, *, positive: bool = False) -> float:
    """A finite number that is not negative."""
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf or (positive and value == 0):
        bound = "above 0" if positive else "that is not negative"
        raise ValueError(f"{name} must be a finite number {bound}, not {shown(value)}")
    return float(value)


def read_count(value: object, name: str, least: int = 1) -> int:
    if not (isinstance(value, numbers.Real) and value % 1 == 0) or value < least:
        raise ValueError(f"{name} must be a whole number, at least {least}, not {shown(value)}")
    return int(cast(int, value))


def read_flag(value: object, name: str) -> bool:
    """Any text but the empty one would count as true, "no" included."""
    if isinstance(value, str):
        raise ValueError(f"{name} must be True or False, not {shown(value)}")
    return bool(value)


def read_level(level: object, name: str = "level") -> float:
    if not isinstance(level, numbers.Real) or not 0 < float(level) < 1:
        raise ValueError(f"{name} must lie between 0 and 1, such as 0.95, not {shown(level)}")
    return float(level)
