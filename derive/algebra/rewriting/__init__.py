"""Results as a person would write them. Others use `arrange.simplify`, `solving.solve` and the moves in `rewrites`."""
