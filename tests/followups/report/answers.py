"""A small result of every class and design, with labels that are markup somewhere."""

from functools import cache

import numpy as np

import handful as hf

LABELS = ["<script>", "$x$", "[red]", "=1+1"]
OUTCOME, FACTOR = "<b>y_1", "50% & co"
X, Y = [4.1, 5.0, 6.2, 5.5, 7.1, 4.4], [2.0, 3.3, 2.9, 4.2, 3.0, 3.7]


def data(groups=2):
    generator, n = np.random.default_rng(groups), 6 * groups
    return {
        OUTCOME: (generator.normal(9, 1, n) + np.arange(n) // 6).round(1).tolist(),
        FACTOR: np.repeat(LABELS[:groups], 6).tolist(),
        "x": generator.normal(size=n).round(2).tolist(),
        "lot": list(range(6)) * groups,
        "ill": (LABELS[2:] * 2 + LABELS[2:3] * 4 + LABELS[3:] * 4) * (groups // 2),
    }


def timed():
    return data() | {"died": [1, 1, 0] * 4}


BY_GROUP, ON_X = f"`{OUTCOME}` ~ `{FACTOR}`", f"`{OUTCOME}` ~ x"
MAKERS = {
    "two groups": lambda: hf.compare(BY_GROUP, data=data()),
    "pairs": lambda: hf.compare(BY_GROUP, data=data(), pair="lot", measure="rank"),
    "four groups": lambda: hf.compare(BY_GROUP, data=data(4)),
    "blocks": lambda: hf.compare(BY_GROUP, data=data(4), block="lot"),
    "repeated": lambda: hf.compare(BY_GROUP, data=data(4), pair="lot", method="anova-type"),
    "factorial": lambda: hf.compare(
        f"{BY_GROUP} * k", data=data() | {"k": ["u", "v"] * 6}, independent=True
    ),
    "cell mean": lambda: answer("factorial").means.at(0),
    "summaries": lambda: hf.compare(hf.Summary(n=9, mean=3, sd=1), hf.Summary(n=8, mean=4, sd=2)),
    "by level": lambda: hf.compare(BY_GROUP, data=data() | {"k": [1, 2] * 6}, by="k"),
    "audited": lambda: answer("audit").at(0),
    "held-out score": lambda: answer("validate").at(0),
    "estimate": lambda: hf.estimate(OUTCOME, data=data(), null=9),
    "proportion": lambda: hf.proportion("ill", data=data()),
    "fourfold": lambda: hf.crosstab(f"ill ~ `{FACTOR}`", data=data(), method="fisher"),
    "larger table": lambda: hf.crosstab(f"ill ~ `{FACTOR}`", data=data(4), method="chi-squared"),
    "correlate": lambda: hf.correlate(ON_X, data=data()),
    "partial": lambda: hf.correlate(ON_X, data=data(), covariates=FACTOR),
    "matrix": lambda: hf.correlate(OUTCOME, "x", "lot", data=data()),
    "shares": lambda: hf.proportion(FACTOR, data=data(4), null=[9, 3, 3, 1]),
    "trend": lambda: hf.crosstab(f"ill ~ `{FACTOR}`", data=data(4), order=LABELS, measure="trend"),
    "table 1": lambda: hf.describe(f". ~ `{FACTOR}`", data=data(), pvalues=True),
    "several screened": lambda: hf.screen(f"`{OUTCOME}` + x ~ `{FACTOR}`", data=data(4)),
    "chance": lambda: hf.chance(OUTCOME, data=data(), above=11),
    "bayes factor": lambda: hf.bayes_factor(answer("two groups")),
    "cross-check": lambda: hf.cross_check(answer("estimate")),
    "audit": lambda: hf.audit(answer("two groups"), n_resamples=200),
    "describe": lambda: hf.describe(BY_GROUP, data=data()),
    "categories": lambda: hf.describe(FACTOR, data=data(4)),
    "screen": lambda: hf.screen(f"`{OUTCOME}` + x ~ `{FACTOR}`", data=data()),
    "paired screen": lambda: hf.screen(f"`{OUTCOME}` + x ~ `{FACTOR}`", data=data(), pair="lot"),
    "linear": lambda: hf.fit(f"{ON_X} + `{FACTOR}`", data=data(4)),
    "coefficients": lambda: answer("linear").coefficients,
    "anova": lambda: answer("linear").anova(),
    "effect": lambda: answer("linear").effect("x"),
    "means": lambda: answer("linear").means(FACTOR),
    "mixed": lambda: hf.fit(f"{ON_X} + (1 | `{FACTOR}`)", data=data(4)),
    "robust line": lambda: hf.fit(ON_X, data=data(), model="theil-sen"),
    "curve": lambda: hf.curve(ON_X, data=data(), model="line", group=FACTOR),
    "logistic": lambda: hf.fit("ill ~ x", data=data(4)),
    "rate ratio": lambda: hf.rate(f"lot ~ `{FACTOR}`", data=data(), exposure=OUTCOME),
    "several rates": lambda: hf.rate(f"lot ~ `{FACTOR}`", data=data(4), exposure=OUTCOME),
    "poisson": lambda: hf.fit(f"lot ~ `{FACTOR}`", data=data(), exposure=OUTCOME),
    "ld50": lambda: hf.fit(f"lot ~ `{OUTCOME}`", data=data(), trials="lot + 2", lethal=0.9),
    "ordinal": lambda: hf.fit(f"`{FACTOR}` ~ x", data=data(4), model="ordinal", order=LABELS),
    "survival": lambda: hf.survival(BY_GROUP, data=timed(), event="died", independent=True),
    "cox": lambda: hf.fit(f"{BY_GROUP} + x", data=timed(), event="died", independent=True),
    "weibull": lambda: hf.fit(
        BY_GROUP, data=timed(), event="died", independent=True, model="weibull"
    ),
    "limits": lambda: hf.compare(["<3", "<3", *X], ["<2", *Y], measure="rank"),
    "tree": lambda: hf.fit(f"ill ~ `{OUTCOME}`", data=data(4), model="tree"),
    "validate": lambda: hf.validate(ON_X, data=data(), models="linear", n_resamples=19),
    "cluster": lambda: hf.cluster(f"`{OUTCOME}` + x", data=data(), k=2, n_resamples=19),
    "bootstrap": lambda: hf.bootstrap(lambda rows: rows["x"].mean(), data(), n_resamples=99),
    "plan": lambda: hf.plan("two-groups", effect=1),
    "simulate": lambda: hf.simulate("exponential", n=5, n_resamples=200),
}


@cache
def answer(name):
    return MAKERS[name]()
