"""A fit and what follows from it: its summary, posterior, certificate and saved form.

Users get `fit.Fit`. Other modules read its record through `state`.
"""
