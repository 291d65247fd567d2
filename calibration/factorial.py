"""Cases for several factors, repeated measures and covariates, which the means' section shows."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import handful as hf
from calibration.cases import REPEATED, SHAPES, UNEQUAL, Case, Departure, by_scenario, plus
from handful.families.means.factorial import analyses, gls, repeated
from handful.numerics.inference import t_pvalue
from handful.numerics.multiplicity import sidak
from handful.resampling.reruns import Arrays

ABOUT = (
    "In a factorial design the first cell has the larger SD, and among repeated measures the first "
    "group. With gaps, every second subject lacks one time; with dropout, every third lacks the "
    "last."
)

_Columns = dict[str, np.ndarray]
_FEW = (
    "With three subjects a group, epsilon is underestimated and costs about 20 points of power. "
    "The uncorrected F only just holds its level at four times, and fails at more."
)
_FEW_WITH_GAPS = (
    "With gaps and three subjects a group, allowing for dropout and for unequal covariances "
    "leaves few degrees of freedom, which costs power."
)
_F = {"method": "f"}
_ANALYSES = {
    (False, "f"): analyses.Classical,
    (False, "anova-type"): analyses.AnovaType,
    (True, "gls"): gls.Generalised,
    (True, "f"): repeated.SplitPlot,
    (True, "greenhouse-geisser"): repeated.GreenhouseGeisser,
    (True, "anova-type"): repeated.RepeatedAnovaType,
}


def _cells(sizes: tuple[int, ...], levels: int) -> _Columns:
    cells = np.repeat(np.arange(len(sizes)), sizes)
    return {"a": cells // levels, "b": cells % levels}


def _subjects(sizes: tuple[int, ...], times: int, lacking: str = "") -> _Columns:
    subject, time = np.indices((sum(sizes), times)).reshape(2, -1)
    lost = {
        "": np.zeros(len(time), bool),
        "gaps": (subject % 2 == 0) & (time == (subject // 2 + 1) % times),
        "dropout": (subject % 3 == 0) & (time == times - 1),
    }[lacking]
    group = np.repeat(np.arange(len(sizes)), sizes)[subject]
    return {"a": group[~lost], "b": time[~lost], "s": subject[~lost]}


def _draw(
    columns: _Columns,
    shifted: np.ndarray,
    generator: np.random.Generator,
    count: int,
    how: Departure,
    effect: float,
) -> Arrays:
    a, b = columns["a"], columns.get("b", 0 * columns["a"])
    if (subjects := columns.get("s")) is None:
        errors, noisy = how.draw(generator, (count, len(a))), (a == 0) & (b == 0)
    else:
        steps = how.draw(generator, (count, subjects.max() + 1, b.max() + 2))
        table = steps.cumsum(axis=-1) if how.drifting else steps + steps[..., -1:]
        errors, noisy = table[:, subjects, b], a == 0
    return (errors * np.where(noisy, how.sd_ratio, 1.0) + effect * shifted,)


def _ask(columns: _Columns, formula: str, term: str | None, y: np.ndarray, **options: Any) -> Any:
    pair = "s" if "s" in columns else None
    result = hf.compare(formula, data=columns | {"y": y}, pair=pair, **options)
    return result if term is None else result.terms[term]


def _term(title: str, size: str, columns: _Columns, term: str = "a:b", **more: Any) -> Case:
    a, b = columns["a"] == 1, columns["b"] / columns["b"].max()
    shifted = {"a": 1.0 * a, "b": b, "a:b": a * b}[term]
    conditions = REPEATED | UNEQUAL if "s" in columns else UNEQUAL
    ask, draw = partial(_ask, columns, "y ~ a * b", term), partial(_draw, columns, shifted)
    return Case(title, size, ask, draw, **{"classical": _F, "conditions": conditions} | more)


def _adjusted_pvalues(result: hf.Result, arrays: Arrays) -> np.ndarray:
    design = replace(result.question.design, values=arrays[0])
    analysis = _ANALYSES[design.layout.subjects is not None, result.method](design)
    value, error, df = analysis.differences()
    return sidak(t_pvalue(value / error, df, "two-sided"))


def _follow_ups(title: str, size: str, columns: _Columns, **more: Any) -> Case:
    return replace(
        _term(title, size, columns, "a", **more),
        ask=partial(_ask, columns, "y ~ a * b", None),
        fast=_adjusted_pvalues,
        pvalues=lambda result: [part.adjusted_pvalue for part in result.parts.values()],
    )


def _adjusted(title: str, size: str, columns: _Columns, covariate: str, **more: Any) -> Case:
    ask = partial(_ask, columns, "y ~ a", None, covariates=covariate)
    draw = partial(_draw, columns, 1.0 * columns["a"])
    return Case(title, size, ask, draw, **{"classical": _F, "conditions": UNEQUAL} | more)


def _baseline(sizes: tuple[int, int]) -> Case:
    before = np.random.default_rng(sum(sizes)).normal(size=sum(sizes))
    columns = {"a": np.repeat([0, 1], sizes), "x": before}
    return _adjusted("With a covariate", plus(sizes), columns, "x", replicates=500)


def _crossover(sizes: tuple[int, int]) -> Case:
    columns = _subjects(sizes, 2)
    return _adjusted("Crossover", plus(sizes), columns | {"a": columns["a"] ^ columns["b"]}, "b")


def _with_covariate(size: str, columns: _Columns, **more: Any) -> Case:
    """Among repeated measures, this covariate varies within subjects."""
    columns = columns | {"x": np.random.default_rng(0).normal(size=len(columns["a"]))}
    case = _term("Interaction, with a covariate", size, columns, replicates=250, **more)
    return replace(case, ask=partial(case.ask, covariates="x"))


def _over_time(sizes: tuple[int, ...], times: int, lacking: str = "") -> list[Case]:
    size = f"{' + '.join(map(str, sizes))} at {times} times" + (f", {lacking}" if lacking else "")
    columns = _subjects(sizes, times, lacking)
    few = max(sizes) == 3
    limit = _FEW_WITH_GAPS if few and lacking else ""
    return [
        _term("Group by time", size, columns, limit=limit or (_FEW if few else "")),
        _term("Groups, over all times", size, columns, "a", limit=limit),
        _follow_ups("Groups at each time", size, columns, limit=limit),
    ]


def _one_factor(n: int, times: int, lacking: str) -> Case:
    columns = _subjects((n,), times, lacking)
    ask, draw = partial(_ask, columns, "y ~ b", None), partial(_draw, columns, columns["b"] == 1)

    def fast(result: hf.Result, arrays: Arrays) -> np.ndarray:
        return by_scenario(result, tuple(arrays[0][:, columns["b"] == t] for t in range(times)))

    size = f"{times} x {n}, {lacking}"
    return Case("Repeated measures", size, ask, draw, _F, REPEATED, fast=fast)


def _saturated() -> Case:
    columns = dict(zip("abc", np.indices((2, 2, 2)).reshape(3, -1), strict=True))
    ask, draw = partial(_ask, columns, "y ~ a * b * c", "a"), partial(_draw, columns, columns["a"])
    return Case("Saturated design", "8 runs", ask, draw, conditions=SHAPES, replicates=300)


CASES = [
    _term("Interaction, 2 by 2", "4 x 3", _cells((3,) * 4, 2)),
    _term("Interaction, 3 by 3", "9 x 3", _cells((3,) * 9, 3)),
    _term("Interaction, 2 by 2", "3 + 5 + 5 + 8", _cells((3, 5, 5, 8), 2)),
    _term("Interaction, 2 by 2", "4 + 5 + 5 + 5", _cells((4, 5, 5, 5), 2)),
    _term("Interaction, 2 by 3", "3 + 4 + 6 + 6 + 8 + 5", _cells((3, 4, 6, 6, 8, 5), 3)),
    _follow_ups("Pairs within levels, 2 by 2", "4 x 3", _cells((3,) * 4, 2)),
    _follow_ups("Pairs within levels, 2 by 3", "6 x 6", _cells((6,) * 6, 3)),
    _follow_ups("Pairs within levels, 2 by 2", "3 + 5 + 5 + 8", _cells((3, 5, 5, 8), 2)),
    _saturated(),
    *_over_time((3, 3), 4),
    *_over_time((3, 3), 4, "gaps"),
    *_over_time((3, 3), 4, "dropout"),
    *_over_time((5, 5), 7),
    *_over_time((5, 5), 7, "gaps"),
    *_over_time((3, 5), 4),
    *_over_time((3, 8), 4, "dropout"),
    *_over_time((4, 10), 7),
    *_over_time((4, 10), 4, "gaps"),
    _term(
        "Time, over all groups",
        "3 + 3 at 4 times, gaps",
        _subjects((3, 3), 4, "gaps"),
        "b",
        limit=_FEW_WITH_GAPS,
    ),
    _one_factor(5, 7, "gaps"),
    *map(_baseline, [(3, 3), (10, 10), (4, 12)]),
    _with_covariate("3 + 5 + 5 + 8", _cells((3, 5, 5, 8), 2)),
    _with_covariate("5 + 5 at 3 times", _subjects((5, 5), 3), classical={}),
    *map(_crossover, [(3, 3), (3, 8)]),
]
