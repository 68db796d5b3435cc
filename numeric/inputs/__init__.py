"""What users pass, as checked numbers: arrays, frames, and columns of text, with their categories coded.

Others use `features` for X, `arrays` and `rows` for what goes with it, and `coding`. The rest reads `columns` of text,
which come from a frame or from `numeric.tables`.
"""
