"""Reading probabilities, moments and densities, and the laws that the givens state.

Others use `probability`, `expectation` and `distributions` to read, `chances` to recognise, and `scope.ModelScope`.
The families themselves are in `derive.probability.families`.
"""
