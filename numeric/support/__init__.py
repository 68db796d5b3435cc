"""What every layer may use: arrays, checks of arguments, wording, tables of text, progress and threads.

`course` (the module `closed_forms`) and `models` are imported on first use, since SymPy takes longer to load than
numeric.
"""

from importlib import import_module
from typing import TYPE_CHECKING


class LateModule:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> object:
        return getattr(import_module(self._module), name)


if TYPE_CHECKING:
    from derive.formulas import models as models
    from numeric.support import closed_forms as course
else:
    course, models = LateModule("numeric.support.closed_forms"), LateModule("derive.formulas.models")
