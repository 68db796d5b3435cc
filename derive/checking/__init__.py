"""Checking a user's own formula, or a gradient that is written in code. Others use `check` and `gradients/`.

`claims` has each step decided under its `readings`, within a `budget`, and `slips/` names the slip of one that fails.
`marking/` compares answers with references, for `derive.testing`.
"""

from derive.checking.claims import check

__all__ = ["check"]
