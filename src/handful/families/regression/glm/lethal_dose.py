"""The dose that affects a given share, such as the LD50, with the interval that inverts its test.

By Wald's test that is Fieller's (1954) interval.
"""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Any, ClassVar

import numpy as np
from scipy import special

from handful.core.errors import HandfulError
from handful.core.options import Options, check_share
from handful.core.plain import plain
from handful.core.result import Finding, Interval, Result
from handful.core.results import Results
from handful.data.expression import columns_in
from handful.data.formula import Node, Operation, spelling
from handful.data.modelling.frame import ModelFrame
from handful.data.modelling.predictors import Numeric
from handful.models.fit import Contrasts
from handful.models.inference import ModelInference, notes_of
from handful.models.model import Model
from handful.models.queries import one_or_all
from handful.numerics.roots import find_root

MAX_CURVES = 50

_INVERSES: dict[str, Callable[[Any], Any]] = {
    "log": np.exp,
    "ln": np.exp,
    "log2": np.exp2,
    "log10": partial(np.power, 10.0),
    "sqrt": lambda root: np.maximum(root, 0.0) ** 2,
}
_DOSES = re.compile("dos|conc|mg|µg|ug|ppm", re.IGNORECASE)
_UNBOUNDED = (
    "The data do not show that the response changes with the dose, so they do not bound the "
    "lethal dose. Use a wider range of doses, or more subjects."
)
_OUTSIDE = "The lethal dose lies outside the doses that were tried. Try some on both sides of it."


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BinomialModel(Model):
    """A model for events out of a total."""

    view: ClassVar[str] = "handful.families.regression.glm"

    @cached_property
    def ld50(self) -> Result | Results | None:
        """`lethal_dose(0.5)`, or None if the model has no single dose."""
        return self.lethal_dose(0.5) if _dose_in(self.frame) else None

    def lethal_dose(self, share: float = 0.5, **options: Any) -> Result | Results:
        """The dose at which this share has the event, in the dose's own units.

        With factors in the model there is one for each combination of their levels, as `Results`.
        """
        name, queries = f"LD{100 * check_share('share', share):g}", self._queries("lethal_dose")
        if (dose := _dose_in(self.frame)) is None:
            raise HandfulError(
                f"An {name} needs a model with one number, such as dose or log(dose), and any "
                f"factors, which make at most {MAX_CURVES} curves. For others, use `derive`."
            )
        query, rows = queries.settle("lethal_dose", "derive", options, ()), {}
        factors = self.frame.terms.factors
        title = f"{name} of {_undone(dose.component.node, 0.0, dose.name)[0]}"
        for codes in product(*(range(len(factor.levels)) for factor in factors.values())):
            at = dict(zip(factors, codes, strict=True))
            key = ", ".join(f"{n} = {factors[n].levels[code]}" for n, code in at.items())
            judge = partial(_lethal_dose, dose, at, share)
            rows[key] = query.result(queries.designs[0], title, judge, quantity=name, direction=key)
        return one_or_all(rows, title)

    @cached_property
    def lethal_doses(self) -> dict[str, Result | Results]:
        """Those that are shown. A predictor such as age gets one only if the data span it."""
        found, dose = {}, _dose_in(self.frame)
        share = self._queries("lethal_dose").designs[0].options.lethal
        if dose is not None and (median := self.ld50) is not None:
            each = median.values() if isinstance(median, Results) else [median]
            if share or _DOSES.search(dose.name) or not all(row.notes for row in each):
                found["ld50"] = median
        return found | ({f"ld{100 * share:g}": self.lethal_dose(share)} if share else {})

    @property
    def parts(self) -> Results:
        """The `lethal_doses`, as one table."""
        rows: list[Result] = []
        for found in self.lethal_doses.values():
            rows += found.values() if isinstance(found, Results) else [found]
        named = {", ".join(filter(None, (row.title, row.direction))): row for row in rows}
        return Results.of(named, title="Lethal doses", notes=notes_of(rows))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | dict(plain(self.lethal_doses))


def _dose_in(frame: ModelFrame) -> Numeric | None:
    """The model's only number, unless it is a switch."""
    numbers = list(frame.terms.numbers.values())
    curves = math.prod(len(factor.levels) for factor in frame.terms.factors.values())
    if len(numbers) != 1 or curves > MAX_CURVES:
        return None
    dose, values = numbers[0], frame.values[numbers[0].name]
    if dose.component.role == "poly" or dose.dates or len(columns_in(dose.component.node)) != 1:
        return None
    is_switch = isinstance(dose.component.node, str) and np.isin(values, (0, 1)).all()
    return None if is_switch or not np.ptp(values) else dose


def _undone(node: Node, values: Any, name: str) -> tuple[str, Any]:
    """The column and its values behind those of log(dose + 1); or else the expression itself."""
    if not isinstance(node, Operation):
        return str(node), values
    first, *others = node.arguments
    if node.name in _INVERSES and not others:
        with np.errstate(over="ignore"):
            return _undone(first, _INVERSES[node.name](values), spelling(first))
    if node.name == "+" and len(others) == 1 and isinstance(others[0], float):
        return _undone(first, values - others[0], spelling(first))
    return name, values


def _lethal_dose(
    dose: Numeric, at: Mapping[str, int], share: float, inference: ModelInference, options: Options
) -> Finding:
    fit, frame = inference.fit, inference.fit.design.frame
    tried = frame.values[dose.name]
    settings = {name: np.full(2, code) for name, code in at.items()}
    rows = frame.terms.matrix(settings | {dose.name: np.array([tried.min(), tried.max()])}, 2)
    ends = fit.contrasts(rows)
    ends = ends._replace(shifts=ends.shifts - special.logit(share))
    low, high = ends.at(fit.parameters)
    if not fit.estimable(rows).all() or abs(high - low) < 1e-9:
        return Finding(notes=(_UNBOUNDED,))
    place = low / (low - high)  # 0 at the least dose and 1 at the greatest
    limits = _limits(inference, ends, place, options.alpha) if options.confidence_level else []
    places = tried.min() + np.ptp(tried) * np.array([place, *limits])
    estimate, *interval = _undone(dose.component.node, places, dose.name)[1].tolist()
    unbounded, outside = not np.isfinite(limits).all(), not 0 <= place <= 1
    return Finding(
        estimate=estimate,
        interval=Interval(*interval) if interval else None,
        notes=(_UNBOUNDED,) if unbounded else (_OUTSIDE,) if outside else (),
        sources=("Fieller 1954",),
    )


def _limits(inference: ModelInference, ends: Contrasts, place: float, alpha: float) -> list[float]:
    """Where the test that the curve passes through the share first rejects, on each side."""
    test = Options(null=0.0, confidence_level=None)

    def slack(weights: list[float]) -> float:
        (found,) = inference.contrasts(ends.combined(np.array([weights])), test)
        return float(special.ndtri(max((found.pvalue or 1) / 2, 1e-300)) - special.ndtri(alpha / 2))

    if slack([-1.0, 1.0]) >= 0:
        return [-math.inf, math.inf]

    def limit(side: float) -> float:
        """By the angle, so that the far end is the test of the slope, which has just rejected."""

        def at(angle: float) -> float:
            near, far = math.cos(angle), side * math.sin(angle)
            return slack([near * (1 - place) - far, near * place + far])

        return place + side * math.tan(find_root(at, 0.0, math.pi / 2, 1e-8))

    return [limit(-1.0), limit(1.0)]
