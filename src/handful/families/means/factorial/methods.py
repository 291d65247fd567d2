"""The methods for these designs. Their code is imported when one of them is first run."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

from handful.core.method import COUNTS, TESTS, Counterpart, Method
from handful.core.registry import Lazy
from handful.core.types import Integers
from handful.families.means.assumptions import EQUAL_VARIANCES, NORMALITY, SPHERICITY
from handful.families.means.logs import on_logs

if TYPE_CHECKING:
    from handful.families.means.factorial.design import Factorial
    from handful.families.means.factorial.layout import FactorialLayout

FACTORIAL, UNREPLICATED = "a factorial design", "an unreplicated two-level design"
COVARIATES, REPEATED, CROSSOVER = "groups with covariates", "repeated measures", "a crossover"
KINDS = (FACTORIAL, UNREPLICATED, COVARIATES, REPEATED, CROSSOVER)

_MAX_GLS_SIZE = 1_000_000  # subjects times occasions times cells
_HERE = "handful.families.means.factorial"
_ANOVA_TYPE = ("Brunner, Dette & Munk 1997",)


def _method(name: str, kind: str, **fields: Any) -> Method:
    adjusted = "Adjusted difference" if kind in (COVARIATES, CROSSOVER) else "Difference"
    usual: dict[str, Any] = {"quantity": f"{adjusted} in means", "accepts": TESTS | {"adjust"}}
    return Method(
        name=name, measure="mean", designs=(kind,), view=f"{_HERE}.view", **usual | fields
    )


def _analysis(name: str, kind: str, analysis: str, batch: bool = True, **fields: Any) -> Method:
    analyse = Lazy(f"{_HERE}.{analysis}")
    run, many = (partial(Lazy(f"{_HERE}.findings:{f}"), analyse) for f in ("run", "batch"))
    return _method(name, kind, run=run, batch=many if batch else None, **fields)


def _are_equal(sizes: Integers) -> bool:
    """Or some are too small to show a variance of their own."""
    return sizes[sizes > 0].min() in (1, sizes.max())


def _equal_cells(design: "Factorial") -> bool:
    return _are_equal(design.layout.counts)


def _equal_groups(design: "Factorial") -> bool:
    return _are_equal(design.layout.occasions.people.counts)


def _no_covariates(design: "Factorial") -> bool:
    return not design.layout.covariates


def _robust(design: "Factorial") -> Counterpart:
    return Counterpart("anova-type" if _no_covariates(design) else "hc2", EQUAL_VARIANCES)


def fits_gls(layout: "FactorialLayout") -> bool:
    return math.prod(layout.occasions.shape) * len(layout.counts) <= _MAX_GLS_SIZE


def _has_gaps(design: "Factorial") -> bool:
    """And two values in every cell, without which CR2 has no error for it."""
    layout = design.layout
    gaps = layout.n < math.prod(layout.occasions.shape)
    return bool(gaps and layout.counts.min() > 1 and fits_gls(layout))


def _all_within(design: "Factorial") -> bool:
    return not design.layout.between


def _independent(kind: str, title: str) -> tuple[Method, ...]:
    slopes = ", and the same slopes in every group" if kind == COVARIATES else ""
    robust = partial(
        _analysis,
        assumes=f"independent, roughly normal errors{slopes}; variances may differ",
        counterpart=Counterpart("f", EQUAL_VARIANCES),
    )
    classical = _analysis(
        "f",
        kind,
        "analyses:Classical",
        title=title,
        assumes=f"independent, roughly normal errors of one variance{slopes}",
        sources=("Fisher 1935",),
        default_for=_equal_cells,
        counterpart=_robust,
        aliases=("anova", "ancova", "two-way-anova", "t"),
    )
    anova_type = robust(
        "anova-type",
        kind,
        "analyses:AnovaType",
        title="ANOVA-type test",
        sources=_ANOVA_TYPE,
        default_for=_no_covariates if kind == FACTORIAL else None,
        aliases=("welch", "brunner"),
    )
    sources = ("MacKinnon & White 1985", "Bell & McCaffrey 2002", "Pustejovsky & Tipton 2018")
    hc2 = robust(
        "hc2", kind, "analyses:Hc2", False, title=f"{title} with HC2 errors", sources=sources
    )
    return (classical, anova_type, hc2) if kind == FACTORIAL else (classical, hc2, anova_type)


def _random_intercept(kind: str, counterpart: Counterpart) -> Method:
    return _analysis(
        "kenward-roger",
        kind,
        "analyses:RandomIntercept",
        batch=False,
        title="mixed model with a random intercept (REML, Kenward-Roger)",
        assumes="independent subjects, each with normal values of one variance and one correlation",
        sources=("Kenward & Roger 1997",),
        counterpart=counterpart,
        aliases=("mixed", "kr"),
    )


def _permutation(kind: str, classical: str) -> Method:
    return _method(
        "permutation",
        kind,
        title="permutation test",
        assumes="groups that differ at most by a shift",
        sources=("Anderson & ter Braak 2003",),
        run=Lazy(f"{_HERE}.permutation:run"),
        accepts=TESTS | COUNTS | {"adjust"},
        counterpart=Counterpart(classical, NORMALITY),
    )


_FOR_MEANS = (
    *_independent(FACTORIAL, "factorial analysis of variance"),
    _permutation(FACTORIAL, "f"),
    *_independent(COVARIATES, "analysis of covariance"),
    _permutation(COVARIATES, "f"),
    _method(
        "lenth",
        UNREPLICATED,
        title="Lenth's test",
        quantity="Effect",
        assumes="independent, roughly normal errors of one variance, and that few effects are real",
        sources=("Lenth 1989",),
        run=Lazy(f"{_HERE}.lenth:run"),
        accepts=frozenset(),
        procedure=("The adjusted p values are those of Lenth's simultaneous margin of error.",),
    ),
    _permutation(UNREPLICATED, "lenth"),
    _analysis(
        "gls",
        REPEATED,
        "gls:Generalised",
        title="generalised least-squares test with CR2 errors",
        assumes="independent subjects with roughly normal values, and gaps that depend at most "
        "on the values seen; variances and correlations may differ",
        sources=(*_ANOVA_TYPE, "Bell & McCaffrey 2002"),
        default_for=_has_gaps,
        counterpart=Counterpart("anova-type", "gaps that are unrelated to the values"),
        procedure=(
            "Every observed value was used, weighted by a covariance within subjects (a level for "
            "each subject, a random walk and noise) that was chosen by REML from a grid. Terms had "
            "ANOVA-type tests with each group's own (CR2) errors.",
        ),
    ),
    _analysis(
        "greenhouse-geisser",
        REPEATED,
        "repeated:GreenhouseGeisser",
        title="repeated-measures analysis of variance (Greenhouse-Geisser)",
        assumes="independent subjects with roughly normal values, and one covariance matrix",
        sources=("Greenhouse & Geisser 1959",),
        default_for=_equal_groups,
        counterpart=Counterpart("f", SPHERICITY),
        aliases=("rm-anova", "repeated-measures", "repeated-measures-anova", "mixed-anova"),
    ),
    _analysis(
        "anova-type",
        REPEATED,
        "repeated:RepeatedAnovaType",
        title="ANOVA-type test for repeated measures",
        assumes="independent subjects with roughly normal values; "
        "variances and correlations may differ",
        sources=(*_ANOVA_TYPE, "Huynh 1978", "Bell & McCaffrey 2002"),
        counterpart=Counterpart("greenhouse-geisser", "equal covariances in the groups"),
        aliases=("welch", "brunner"),
        procedure=(
            "Each group's own (CR2) covariance gave the test of the means and both of its degrees "
            "of freedom.",
        ),
    ),
    _analysis(
        "f",
        REPEATED,
        "repeated:SplitPlot",
        title="classical repeated-measures analysis of variance",
        assumes="independent subjects with roughly normal values, one covariance matrix, "
        "and sphericity",
        sources=("Fisher 1935",),
        counterpart=Counterpart("greenhouse-geisser", SPHERICITY),
        aliases=("anova", "split-plot"),
    ),
    _random_intercept(REPEATED, Counterpart("greenhouse-geisser", SPHERICITY)),
    _permutation(REPEATED, "greenhouse-geisser"),
    _analysis(
        "f",
        CROSSOVER,
        "analyses:Classical",
        title="analysis of variance within subjects",
        assumes="no carry-over, and independent, roughly normal errors of one variance",
        sources=("Senn 2002",),
        default_for=_all_within,
        counterpart=Counterpart("anova-type", EQUAL_VARIANCES),
        aliases=("anova", "ancova", "t"),
    ),
    _random_intercept(CROSSOVER, Counterpart("f", "normally distributed subjects")),
    _analysis(
        "anova-type",
        CROSSOVER,
        "analyses:AnovaType",
        title="ANOVA-type test within subjects",
        assumes="no carry-over, and independent subjects with roughly normal values; "
        "variances may differ",
        sources=(*_ANOVA_TYPE, "Bell & McCaffrey 2002"),
        counterpart=Counterpart("f", EQUAL_VARIANCES),
    ),
    _permutation(CROSSOVER, "f"),
)
METHODS = (*_FOR_MEANS, *on_logs(m for m in _FOR_MEANS if UNREPLICATED not in m.designs))
