"""Checking a user's own formula, or a gradient that is written in code."""

from derive.checking.claims import check
from derive.checking.gradients import check_gradient

__all__ = ["check", "check_gradient"]
