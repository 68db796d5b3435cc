"""Minimisers. They see an objective, never a model. README.md gives the methods.

`fitting/` chooses among them. A step for `iteration.minimise` is a function, like those in `newton` and `proximal`.
"""
