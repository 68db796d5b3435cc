"""Results as a person would write them.

Others use `arrange.simplify`, the moves in `rewrites`, `tidying` and `folding`, and `solving`, `roots` and `systems`.
"""
