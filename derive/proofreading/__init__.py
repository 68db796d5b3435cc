"""Proofreading lecture notes as a referee does: compare two rows, and look up only what their difference needs.

`source` finds the maths, `terms` reads each formula, `context` gathers what the document says of it, `judge` tries
each step in the `worlds`, and `report` tells the author. Others use `source` and `report`.
"""
