"""The density exp(−objective): draws from it, its integral, and how far it is from a normal one.

Others make a `target.Target`, check it by `refusals`, and pass it to `running.run` or to the functions of `importance`.
docs/bayes.md gives the methods and their limits.
"""
