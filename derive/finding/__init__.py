"""From a question in LaTeX to a verified derivation. Others use `find`, and the course uses `derivation`.

`question` reads the text, with the `laws` among its givens, and `lettering` gives each name its author's notation.
`goals` and `moments` then choose the blackboard's moves.
"""

from __future__ import annotations

import logging
import textwrap
from collections.abc import Iterable

from derive import notation
from derive.algebra.operators import BadQuestion, Unsupported
from derive.blackboard.derivation import WATCHER
from derive.blackboard.formula import Formula, Step
from derive.checking.budget import Budget, OutOfTime
from derive.finding.goals import derivation

__all__ = ["derivation", "find"]

SECONDS = 30.0
_LOG = logging.getLogger(__name__)


def find(
    goal: str, given: str | Iterable[str] = (), *, of: str | Iterable[str] = (), budget: float = SECONDS
) -> Formula:
    r"""Derive a formula from givens in LaTeX, and verify each of its steps.

    The goal is the left side of a line to be finished, such as \nabla_w J, or a name with `of`: likelihood, mle, map,
    posterior, evidence, predictive, fisher or jeffreys. What is not found in `budget` seconds raises `Unsupported`.
    """
    givens, unknowns = ([each] if isinstance(each, str) else list(each or ()) for each in (given, of))
    for text in (goal, *givens, *unknowns):
        if not isinstance(text, str):
            raise TypeError(f"the goal, its givens and `of` are text in LaTeX, not {text!r}")
    if not budget > 0:
        raise ValueError(f"the budget must be a positive number of seconds, not {budget!r}")
    reached: list[Step] = []

    def work() -> Formula:
        WATCHER.set(reached.append)
        found = derivation(goal, givens, of=unknowns)
        for step in found.steps:
            reached.append(step)
            verdict = step.verify()
            if verdict.status == "refuted" and getattr(step.claim, "rel_op", "") in (">", ">="):
                raise Unsupported(
                    rf"the second-order condition fails at {verdict.counterexample.place}: "  # type: ignore[union-attr]
                    r"say what is positive, or definite as in A \succ 0"
                )
            if not verdict:
                raise Unsupported(f"a step could not be verified, so there is no result. It is {verdict}")
        return Formula(steps=found.steps, results=found.results, remarks=found.remarks, name=found.name)

    try:
        return Budget(budget).run(work)
    except BadQuestion:
        raise
    except Unsupported as error:
        why = str(error)
    except OutOfTime:
        why = f"it was not found within its budget of {budget:g} s"
    except RecursionError:
        why = "it is nested too deeply to work with"
    except Exception as error:  # a fault of ours: what is refused on purpose has a type of its own
        _LOG.debug("the search failed", exc_info=True)
        why = f"it could not be worked with ({type(error).__name__}: {str(error)[:200]})"
    last = (
        textwrap.indent(notation.as_text(" ".join(notation.rows(reached[-1:])[0])), "    ") if reached else ""
    )
    raise Unsupported(why + f"\nThe last line reached:\n{last}" * bool(last))
