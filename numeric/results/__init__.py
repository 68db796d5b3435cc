"""A fit and what follows from it: its summary, intervals, deviance, posterior, certificate and saved form.

Users get `fit.Fit` and `comparison.compare`. Other modules read its record through `state`.
"""
