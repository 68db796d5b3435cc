"""Bayes' rule in numbers: for events, a list of models, one parameter, and a fit's coefficients."""
