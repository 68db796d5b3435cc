"""Why a text has no meaning."""

from __future__ import annotations


class Unreadable(Exception):
    """Notation that is unknown, or that lacks a declaration."""


class BadSyntax(Unreadable):
    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


class ShapeMismatch(Exception):
    """Vectors or matrices that cannot be added, multiplied or equal."""
