"""The value of an expression at a point, by code that shares no rule with the algebra.

Others use `operations.Evaluation`, `points` and the errors in `arithmetic`.
"""
