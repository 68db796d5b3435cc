"""What a formula says, with no context: its chains, and each side as a term under one reading.

Others use the names below, and `term` to build terms.
"""

from derive.proofreading.terms.chains import Chain, Side, chains_of, partners, side_of, tokens_of
from derive.proofreading.terms.names import (
    is_name,
    is_numeric,
    is_quantity,
    key_of,
    keys_in,
    keys_of,
    means_of,
    objective,
)
from derive.proofreading.terms.reading import Choice, Habits, Reading
from derive.proofreading.terms.term import Term
from derive.proofreading.terms.translation import reading_of

__all__ = [
    "Chain",
    "Choice",
    "Habits",
    "Reading",
    "Side",
    "Term",
    "chains_of",
    "is_name",
    "is_numeric",
    "is_quantity",
    "key_of",
    "keys_in",
    "keys_of",
    "means_of",
    "objective",
    "partners",
    "reading_of",
    "side_of",
    "tokens_of",
]
