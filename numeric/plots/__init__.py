"""The course's figures, for your own fits and posteriors. Users call `__all__`; the command, `overview`."""

from numeric.plots.agreement import calibration
from numeric.plots.bayes import beliefs, bernstein_von_mises, posterior
from numeric.plots.classes import boundaries, fitted_curve, probability_against_score, sigmoids, sorted_scores
from numeric.plots.draws import posterior_draws
from numeric.plots.fitting import loss_history, zero_contours
from numeric.plots.overview import coefficients, confusion
from numeric.plots.penalties import lasso_path, validation_error

__all__ = [
    "beliefs",
    "bernstein_von_mises",
    "boundaries",
    "calibration",
    "coefficients",
    "confusion",
    "fitted_curve",
    "lasso_path",
    "loss_history",
    "posterior",
    "posterior_draws",
    "probability_against_score",
    "sigmoids",
    "sorted_scores",
    "validation_error",
    "zero_contours",
]
