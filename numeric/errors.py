"""The ways in which a fit, or an update of beliefs, can have no answer."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum


class Remedy(Enum):
    """The end of a message, where it names Python's arguments. The command has its own words for each."""

    NONE = ""
    WEAK_PRIOR = "a prior, such as prior_sd=10 or l2=0.01"
    WEAK_PRIOR_OR_FIRTH = (
        'a prior, such as prior_sd=10 or l2=0.01, or take Firth\'s estimate: prior="jeffreys"'
    )
    PRIOR = "a prior, such as l2=1 or l1=1"
    STRONGER_PRIOR = "A stronger prior (a larger l2) cures that"
    CENTRING = "Centre the columns of a product, or drop some"
    LARGER_L2 = "use a larger l2"
    PENALTY = "use l2 or l1, with solver='auto'"
    NEWTON = ": pass solver='newton'"
    TRIALS = "pass the numbers of successes as y, and the numbers of trials as trials="


class AdvisedError(Exception):
    def __init__(self, cause: str, columns: tuple[str, ...] = (), remedy: Remedy = Remedy.NONE) -> None:
        super().__init__(cause + remedy.value)
        self.cause, self.columns, self.remedy = cause, columns, remedy

    def worded(self, remedies: Mapping[Remedy, str]) -> str:
        return self.cause + remedies.get(self.remedy, self.remedy.value)


class SeparationError(AdvisedError, ValueError):
    """Some `columns` predict outcomes perfectly, so the likelihood rises for ever with their coefficients."""


class CollinearityError(AdvisedError, ValueError):
    """Some `columns` are linearly dependent, so the data cannot tell their coefficients apart."""


class NoHessianError(AdvisedError, ValueError):
    """What was asked for needs a Hessian, which is too large, or says nothing of this fit."""


class ProportionsError(AdvisedError, ValueError):
    """The outcomes are shares of groups, which do not say how large the groups are."""


class ConvergenceError(AdvisedError, RuntimeError):
    """The computation did not reach an answer that can be trusted."""


class ImpossibleEvidenceError(ValueError):
    """What was observed has probability 0 under every hypothesis, so Bayes' rule would divide by 0."""
