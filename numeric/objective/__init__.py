"""Posing the problem: a row's kernel lifted through X, with a penalty, in well-scaled units.

`problem.pose` matches data to a model, and gives an `Objective`, which is all that a solver sees. Others may also use
its parts: `likelihood`, `prior`, `design`, `layout` and `units`. A new penalty begins in `penalty`.
"""
