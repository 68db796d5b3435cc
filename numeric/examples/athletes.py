"""Classifying the athletes: by sex from two measurements, then from all of them, and by sport."""

from __future__ import annotations

import numpy as np

import numeric
from numeric import Descent, fit_logistic, plots, standardize
from numeric.examples.sheet import Sheet
from numeric.support.arrays import Array


def _measurements(*names: str) -> tuple[dict[str, Array], Array]:
    """These columns, or else all 11; and whether each athlete is a woman."""
    table = numeric.load_athletes()
    names = names or tuple(name for name in table if name not in ("sex", "sport"))
    return {name: table[name] for name in names}, table["sex"] == "f"


def two_measurements(sheet: Sheet) -> None:
    X, is_woman = _measurements("ferr", "lbm")
    fit = fit_logistic(X, is_woman)
    sexes = {False: sheet.words["man"], True: sheet.words["woman"]}
    sheet.say("question", count=len(is_woman))
    sheet.estimates(fit, [sheet.words["intercept"], *fit.features], ".10f")
    wrong = np.sum(fit.predict(X) != is_woman)
    sheet.say("answer", loss=sheet.number(fit.loss, ".8f"), wrong=wrong, count=len(is_woman))
    with sheet.figure("separating-line") as options:
        plots.boundaries(fit, X, is_woman, class_names=sexes, **options).set(**sheet.words["axes"])

    scores, chances = fit.scores(X), fit.predict_proba(X)[:, 1]
    sheet.say("confidence")
    sheet.table(
        "columns",
        [
            [
                sexes[is_woman[row]],
                *sheet.numbers((X["ferr"][row], X["lbm"][row]), "g"),
                sheet.number(scores[row], ".2f"),
                sheet.number(chances[row], ".4g"),
            ]
            for row in (scores.argmax(), np.abs(scores).argmin(), scores.argmin())
        ],
    )
    with sheet.figure("sorted-scores") as options:
        plots.sorted_scores(fit, X, is_woman, class_names=sexes, **options)
    with sheet.figure("probability-against-score") as options:
        plots.probability_against_score(fit, X, is_woman, class_names=sexes, **options)
    sheet.say("credit")
    sheet.uses("logistic.probability", "logistic.decision", "logistic.loss")


def descent(sheet: Sheet) -> None:
    X, is_woman = _measurements("ferr", "lbm")
    X, step_size, batch_size = standardize(X), 0.02, 20
    solvers: dict[str, str | Descent] = {
        sheet.words["newton"]: "newton",
        sheet.words["gradient"]: Descent(50, step_size),
        sheet.text("batches", size=batch_size): Descent(50, 5 * step_size, batch_size),
    }
    fits = {name: fit_logistic(X, is_woman, solver=solver) for name, solver in solvers.items()}
    sheet.say("question", step_size=sheet.number(step_size), batch_step_size=sheet.number(5 * step_size))
    with sheet.figure("loss-history") as options:
        plots.loss_history(fits, **options)
    sheet.table(
        "columns", [[name, len(fit.history) - 1, sheet.number(fit.loss, ".8f")] for name, fit in fits.items()]
    )
    sheet.say("answer")
    sheet.uses("logistic.gradient", "logistic.descent_step", "logistic.newton_step", "logistic.convex")


def separation(sheet: Sheet) -> None:
    X, is_woman = _measurements()
    X = standardize(X)
    try:
        fit_logistic(X, is_woman)
    except numeric.SeparationError as error:
        sheet.say("question", columns=", ".join(error.columns))

    def with_prior(deviation: float, solver: str | Descent = "auto") -> numeric.Fit:
        return fit_logistic(X, is_woman, prior_sd=deviation, penalize_intercept=True, solver=solver)

    fits = {deviation: with_prior(deviation) for deviation in (0.1, 1, 3, 10, 100)}
    evidence = {deviation: fit.sample().log_evidence for deviation, fit in fits.items()}
    sheet.say("prior")
    sheet.table(
        "columns",
        [
            [
                sheet.number(deviation),
                sheet.number(np.abs(fit.coef).max(), ".2f"),
                np.sum(fit.predict(X) != is_woman),
                sheet.number(evidence[deviation], ".1f"),
            ]
            for deviation, fit in fits.items()
        ],
        labels=0,
    )
    sheet.say("evidence", best=sheet.number(max(evidence, key=evidence.__getitem__)))
    sheet.say("step")
    sheet.formula("map.update")
    settings = Descent(steps=2000, step_size=0.1, batch_size=20)
    sheet.say(
        "decay",
        steps=sheet.number(settings.steps, ","),
        size=settings.batch_size,
        reached=sheet.number(with_prior(1, settings).loss, ".5f"),
        least=sheet.number(fits[1].loss, ".5f"),
    )
    sheet.uses("prior.gaussian", "map.loss", "map.gradient", "map.update", "bayes.evidence")


def exact_posterior(sheet: Sheet) -> None:
    X, is_woman = _measurements()
    X, deviation = standardize(X), 10
    fit = fit_logistic(X, is_woman, prior_sd=deviation, penalize_intercept=True)
    draws = fit.sample()
    sheet.say("question", deviation=deviation, count=sheet.number(draws.chains[..., 0].size, ","))
    with sheet.figure("draws-and-ellipse") as options:
        plots.posterior_draws(draws, ["pcBfat", "lbm"], **options).set(**sheet.words["axes"])
    athletes, sexes = np.arange(len(is_woman)), is_woman.astype(int)
    chances = np.column_stack(
        [each.predict_proba(X)[athletes, sexes] for each in (fit, fit.posterior("laplace"), draws)]
    )
    order = np.argsort(chances[:, 0])
    sheet.say("predictions")
    sheet.table(
        "columns",
        [
            *(
                [sheet.text("rank", rank=rank), *sheet.numbers(chances[order[rank - 1]], ".3f")]
                for rank in (1, 5, 10, 20, 50)
            ),
            [sheet.text("all", count=len(order)), *sheet.numbers(chances.mean(axis=0), ".3f")],
        ],
    )
    sheet.say("answer", gap=sheet.number(np.abs(chances[:, 1] - chances[:, 2]).max(), ".2f"))
    sheet.uses("map.loss", "map.gradient", "laplace.posterior", "bayes.posterior_predictive")


def lasso(sheet: Sheet) -> None:
    X, is_woman = _measurements()
    scaled, l1, folds = standardize(X), 20, 5
    path, fit = numeric.lasso_path(scaled, is_woman), fit_logistic(scaled, is_woman, l1=l1)
    sheet.say("question", largest=sheet.number(path.l1_max, ".8f"))
    with sheet.figure("lasso-path") as options:
        plots.lasso_path(path, **options)
    kept = {name: coef for name, coef in zip(fit.features, fit.coef, strict=True) if coef}
    sheet.say("one", l1=l1, kept=len(kept), zeros=len(X) - len(kept))
    terms = {sheet.words["intercept"]: fit.intercept, **kept}
    sheet.table("columns", [[name, sheet.number(coef, ".8f")] for name, coef in terms.items()])

    choice = numeric.choose_penalty(X, is_woman, "l1", folds=folds)
    sheet.say(
        "choice",
        folds=folds,
        best=sheet.number(choice.best, ".3g"),
        error=sheet.percent(choice.errors.min(), 1),
        kept=", ".join(np.compress(choice.fit.coef != 0, fit.features)),
    )
    with sheet.figure("validation-error") as options:
        plots.validation_error(choice, **options)
    sheet.uses(
        "prior.laplace", "lasso.objective", "lasso.optimality", "lasso.soft_threshold", "lasso.lambda_max"
    )


def sports(sheet: Sheet) -> None:
    table, names = numeric.load_athletes(), sheet.words["names"]
    rows = np.isin(table["sport"], list(names))
    X, sport = {name: table[name][rows] for name in ("bmi", "ssf")}, table["sport"][rows]
    fit = numeric.fit_softmax(X, sport, reference="T_400m")
    sheet.say("question", count=len(sport))
    sheet.table(
        "columns",
        [
            [names[label], *(sheet.number(each, ".10f" if each else "g") for each in (intercept, *coef))]
            for label, intercept, coef in zip(np.asarray(fit.classes), fit.intercept, fit.coef, strict=True)
        ],
    )
    sheet.say("answer", loss=sheet.number(fit.loss, ".8f"), wrong=np.sum(fit.predict(X) != sport))
    with sheet.figure("class-regions") as options:
        plots.boundaries(fit, X, sport, class_names=names, **options).set(**sheet.words["axes"])
    sheet.uses(
        "softmax.probability", "softmax.reference", "softmax.loss", "softmax.gradient", "softmax.boundary"
    )
