"""Slopes, limits, roots, integrals and series of Python functions, from values alone. `verify` may use any module."""
