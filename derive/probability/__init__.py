"""Named laws, the questions that can be asked of their joint model, and exact answers to them.

Others may use any module. A new family of distributions is a `Family` and an entry of `NAMES`, in `families`.
"""
