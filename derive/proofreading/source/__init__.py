"""A document as what it holds from top to bottom: formulas with their macros written out, headings and directions.

`reader` goes from file to file of a `project`, after its `settings`. `tex` and `markdown` walk through one file, and
write a `transcript`. Both hand formulas to `expansion`, which runs TeX's `macros` and `definitions` on a `scanner`.
Others use the names below.
"""

from derive.proofreading.source.passages import Expanded, Given, Goal, Heading, Maths, Missing, Passage, Place
from derive.proofreading.source.project import SUFFIXES
from derive.proofreading.source.reader import Reader, files_in

__all__ = [
    "SUFFIXES",
    "Expanded",
    "Given",
    "Goal",
    "Heading",
    "Maths",
    "Missing",
    "Passage",
    "Place",
    "Reader",
    "files_in",
]
