"""The layout of a formula, before any symbol has a meaning. Others use `parse` and its `Node`."""

from derive.reading.syntax.tree import Node, Parts, first_place, joined, parse

__all__ = ["Node", "Parts", "first_place", "joined", "parse"]
