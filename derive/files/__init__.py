"""Users' files and terminals, for both packages. Others may use any module, and none needs SymPy.

`text`, `documents` and `notebooks` read; `outputs` is the one safe write; `printing` and `commands` speak; `pages` is
the frame of every HTML page. Files of data are read in `numeric.tables`.
"""
