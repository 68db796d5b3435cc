"""Examples of Bayes' rule: on events, on a list of models, and on one parameter."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import reduce

import numpy as np

import numeric
from numeric import Beliefs, BetaPosterior, ContingencyTable, Posterior, plots
from numeric.examples.sheet import Sheet
from numeric.support import course


def contingency(sheet: Sheet) -> None:
    table = ContingencyTable({"$A$": {"$B$": 2, r"$\bar B$": 3}, r"$\bar A$": {"$B$": 6, r"$\bar B$": 9}})
    prior, evidence = table.probability("$A$"), table.probability("$B$")
    likelihood = table.probability("$B$", given="$A$")
    counts = table._grid()
    sheet.say("question")
    sheet.table(counts.header, counts.rows)
    sheet.say("rule", prior=prior, evidence=evidence, likelihood=likelihood)
    sheet.formula("bayes.rule")
    sheet.say("answer", posterior=numeric.bayes_rule(prior, likelihood, evidence))
    sheet.uses("bayes.rule")


def screening(sheet: Sheet) -> None:
    sensitivity, false_positives = Fraction(9, 10), Fraction(1, 1000)
    chances = {
        people: float(numeric.screening(Fraction(1, people), sensitivity, false_positives))
        for people in (100_000, 10_000, 1000, 100)
    }
    sheet.say(
        "question",
        sensitivity=sheet.percent(float(sensitivity), 0),
        false_positives=sheet.percent(float(false_positives), 1),
    )
    sheet.formula("bayes.screening")
    sheet.table(
        "columns",
        [
            [sheet.text("one_in", people=sheet.number(people, ",")), sheet.percent(chance)]
            for people, chance in chances.items()
        ],
    )
    sheet.say("answer")
    sheet.uses("bayes.total_probability", "bayes.screening")


def dice(sheet: Sheet) -> None:
    throws = [2, 4, 1, 3, 6, 5, 2, 1, 6, 3]
    fair = {sides: dict.fromkeys(range(1, sides + 1), Fraction(1, sides)) for sides in (4, 6, 8, 12)}
    start = Beliefs({sheet.text("die", sides=sides): chances for sides, chances in fair.items()})
    names = [str(name) for name in start.probabilities]
    sheet.say("question")
    sheet.formula("bayes.models")
    sheet.table(
        [sheet.words["throw"], *names],
        [
            [throw, *sheet.numbers(chances, ".3f")]
            for throw, chances in zip([sheet.words["start"], *throws], start.history(throws), strict=True)
        ],
    )
    with sheet.figure("beliefs") as options:
        plots.beliefs(start, throws, **options)
    ends = {
        "singly": reduce(Beliefs.observe, throws, start),
        "backwards": reduce(Beliefs.observe, reversed(throws), start),
        "batches": start.update(throws[:3]).update(throws[3:]),
    }
    sheet.say("order")
    sheet.table(
        ["", *names],
        [[sheet.words[way], *sheet.numbers(end.probabilities.values(), ".3f")] for way, end in ends.items()],
    )
    sheet.uses("bayes.models", "bayes.batch")


def births(sheet: Sheet) -> None:
    boys, girls = 251_527, 241_945
    chance = BetaPosterior(boys, girls)
    lower, upper = sheet.numbers(chance.interval(), ".5f")
    sheet.say("question", boys=sheet.number(boys, ","), girls=sheet.number(girls, ","))
    sheet.say(
        "answer",
        mean=sheet.number(chance.mean, ".5f"),
        lower=lower,
        upper=upper,
        tail=sheet.number(chance.probability_at_most(0.5), ".9e"),
    )
    with sheet.figure("birth-ratio") as options:
        plots.posterior(chance, mark=0.5, **options).set_xlabel(sheet.words["axis"])
    sheet.uses("bayes.posterior", "beta.posterior", "beta.predictive")


def tanks(sheet: Sheet) -> None:
    serials = [19, 40, 42, 60]
    fleet = Posterior(lambda size: -math.log(math.comb(size, len(serials))), lower=max(serials), integer=True)
    lower, upper = fleet.interval()
    sheet.say("question", serials=", ".join(map(str, serials)), count=len(serials), largest=max(serials))
    sheet.say(
        "answer",
        mode=fleet.mode,
        median=fleet.quantile(0.5),
        mean=sheet.number(fleet.mean, ".1f"),
        lower=lower,
        upper=upper,
    )
    with sheet.figure("tanks") as options:
        plots.posterior(fleet, **options).set_xlabel(sheet.words["axis"])
    sheet.uses("bayes.posterior", "map.objective")


def coin(sheet: Sheet) -> None:
    bias, priors, few = 0.3, [(1, 1), (10, 10), (20, 2)], 20
    throws = (np.random.default_rng(0).random(100_000) < bias).astype(int).tolist()
    starts = {sheet.text("prior", a=a, b=b): BetaPosterior(a=a, b=b) for a, b in priors}
    sheet.say("question", bias=sheet.number(bias))
    with sheet.figure("priors", throws=few, heads=sum(throws[:few])) as options:
        early = {sheet.text("from", prior=name): start.update(throws[:few]) for name, start in starts.items()}
        plots.posterior(early, **options).set_xlabel(sheet.words["axis"])
    sheet.say("limit")
    sheet.table(
        [*sheet.words["columns"], *starts],
        [
            [
                sheet.number(count, ","),
                sheet.number(course.bernoulli_mle(sum(throws[:count]), count), ".4f"),
                *sheet.numbers(
                    (each.update(throws[:count]).distance_to_normal() for each in starts.values()), ".4f"
                ),
            ]
            for count in (10, 100, 1000, 10_000, 100_000)
        ],
        labels=0,
    )
    with sheet.figure("bernstein-von-mises") as options:
        plots.bernstein_von_mises(throws, priors, **options)
    sheet.uses("bernoulli.mle", "bernoulli.fisher", "beta.posterior", "bernoulli.asymptotic")
