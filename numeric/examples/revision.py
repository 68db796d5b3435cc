"""Logistic regression on one feature: the curve, and twenty students' hours of revision."""

from __future__ import annotations

from numeric import fit_logistic, plots
from numeric.examples.sheet import Sheet

_HOURS = [0.5, 0.75, 1, 1.25, 1.5, 1.75, 1.75, 2, 2.25, 2.5, 2.75, 3, 3.25, 3.5, 4, 4.25, 4.5, 4.75, 5, 5.5]
_PASSED = [0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 1, 1, 1, 1, 1]


def sigmoid(sheet: Sheet) -> None:
    sheet.say("question")
    with sheet.figure("sigmoids") as options:
        plots.sigmoids([(0, 1), (0, 0.4), (0, 2), (4, 1)], **options)
    sheet.uses("logistic.probability", "logistic.location_scale", "logistic.limits")


def hours(sheet: Sheet) -> None:
    fit = fit_logistic(_HOURS, _PASSED)
    sheet.say("question")
    with sheet.figure("revision-curve") as options:
        plots.fitted_curve(fit, _HOURS, _PASSED, **options).set(**sheet.words["axes"])
    sheet.say("gradient")
    sheet.formula("logistic.gradient")
    with sheet.figure("zero-contours") as options:
        plots.zero_contours(fit, _HOURS, _PASSED, **options)
    sheet.estimates(fit, [r"$\beta_0$", r"$\beta_1$"], ".8f")
    sheet.say(
        "answer",
        loss=sheet.number(fit.loss, ".9f"),
        odds=sheet.number(fit.summary().columns["odds_ratio"][1], ".2f"),
        midpoint=sheet.number(-fit.intercept / fit.coef[0], ".2f"),
    )
    last = 5.75
    other = fit_logistic([*_HOURS[:-1], last], _PASSED)
    sheet.say(
        "variant",
        used=sheet.number(_HOURS[-1]),
        last=sheet.number(last),
        intercept=sheet.number(other.intercept, ".8f"),
        slope=sheet.number(other.coef[0], ".8f"),
    )
    sheet.uses(
        "logistic.loss", "logistic.gradient", "logistic.hessian", "logistic.newton_step", "logistic.log_odds"
    )
