"""What every layer may use: arrays, checks of arguments, wording, tables of text, progress and threads.

`course` (the module `closed_forms`) and `models` are imported on first use, since SymPy takes longer to load than
numeric.
"""

from importlib import import_module
from typing import TYPE_CHECKING


class LateModule:
    """Imports a module on first use, and then shares its names, so that an inner loop pays nothing."""

    __slots__ = ("__dict__", "_name")

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> object:
        module = import_module(self._name)
        self.__dict__ = vars(module)
        return getattr(module, name)


if TYPE_CHECKING:
    from derive.formulas import models as models
    from numeric.support import closed_forms as course
else:
    course, models = LateModule("numeric.support.closed_forms"), LateModule("derive.formulas.models")
