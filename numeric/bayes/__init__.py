"""Bayes' rule in numbers: for events, a list of models, and one parameter. Others use the names in `numeric.__all__`.

`sampling/` draws from the posterior of a fit's coefficients, for `results/posterior.py`.
"""
