"""What every layer uses: arrays, wording, tables of text, progress, threads, and the course's closed forms.

`course` and `models` stand for modules that need SymPy, which takes longer to load than all of numeric.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from derive.formulas import models as models
    from numeric.support import closed_forms as course
else:

    class _Late:
        def __init__(self, module: str) -> None:
            self._module = module

        def __getattr__(self, name: str) -> object:
            return getattr(import_module(self._module), name)

    course, models = _Late("numeric.support.closed_forms"), _Late("derive.formulas.models")
