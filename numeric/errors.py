"""The ways in which a fit, or an update of beliefs, can have no answer."""

from __future__ import annotations


class _ColumnsError(ValueError):
    def __init__(self, message: str, columns: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.columns = columns


class SeparationError(_ColumnsError):
    """Some `columns` predict outcomes perfectly, so the likelihood rises for ever with their coefficients."""


class CollinearityError(_ColumnsError):
    """Some `columns` are linearly dependent, so the data cannot tell their coefficients apart."""


class ConvergenceError(RuntimeError):
    """The computation did not reach an answer that can be trusted."""


class ImpossibleEvidenceError(ValueError):
    """What was observed has probability 0 under every hypothesis, so Bayes' rule would divide by 0."""
