"""Fitting: choose a solver, solve, and build the result.

Users call `regression`, `paths` and `selection`. These pose a `Problem`, `dispatch` and `full_precision` have it
solved, and `building` makes the `Fit`. The command uses `building.fit_problem`.
"""
