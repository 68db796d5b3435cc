"""Bayes' rule in numbers: for events, a list of models, and one parameter. Others use the names in `numeric.__all__`.

The posterior of a fit's coefficients is in `results/laplace.py`.
"""
