"""A document as what it holds from top to bottom: formulas with their macros written out, headings and directions.

Others use the names below.
"""

from derive.proofreading.source.macros import Expanded
from derive.proofreading.source.passages import (
    SUFFIXES,
    Given,
    Heading,
    Maths,
    Passage,
    Place,
    Reader,
    files_in,
)

__all__ = ["SUFFIXES", "Expanded", "Given", "Heading", "Maths", "Passage", "Place", "Reader", "files_in"]
