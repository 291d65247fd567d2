"""Fits to counts: of events in an exposure, or out of a total."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import special

from handful.core.errors import HandfulError
from handful.core.result import QuantityName
from handful.core.types import Floats
from handful.data.events import check_events, check_exposures, refuse_rows
from handful.data.labels import listing
from handful.data.modelling.response import Response
from handful.data.typed import is_number
from handful.families.regression.firth import FirthFit
from handful.families.regression.glm.likelihood import (
    BinomialLikelihood,
    CountLikelihood,
    PoissonLikelihood,
    RowMoments,
)
from handful.models.basis import Basis
from handful.models.design import ModelDesign
from handful.models.fit import LOG, FitSummary, Link
from handful.resampling.populations import overdispersed_counts

MAX_COEFFICIENTS = 400


@dataclass(frozen=True, eq=False, repr=False)
class CountFit(FirthFit):
    likelihood: CountLikelihood

    size_option: ClassVar[str]
    scale_name: ClassVar[str]
    on_link_scale: ClassVar[np.ufunc]

    @classmethod
    def counts_of(cls, design: ModelDesign, firth: bool) -> CountLikelihood:
        raise NotImplementedError

    @classmethod
    def likelihood_of(cls, design: ModelDesign, firth: bool) -> CountLikelihood:
        check_events(design.response.name, design.response.values, design.frame.rows)
        if design.basis.rank > MAX_COEFFICIENTS:
            raise HandfulError(
                f"The model has {design.basis.rank:,} coefficients, and {design.kind.design} takes "
                f"at most {MAX_COEFFICIENTS}. Use fewer terms."
            )
        return cls.counts_of(design, firth)

    @classmethod
    def separating_direction(cls, design: ModelDesign, basis: Basis) -> Floats | None:
        return cls.counts_of(design, False).separating_direction(basis)

    @classmethod
    def separation(cls, design: ModelDesign) -> str:
        name, values, _ = design.response
        if not values.any() or cls.counts_of(design, False).full.all():
            return f'"{name}" is {"the total" if values.any() else 0} in every row'
        return super().separation(design)

    @property
    def may_be_separated(self) -> bool:
        return bool(self.moments.variance.min() <= 1e-5)

    @cached_property
    def moments(self) -> RowMoments:
        return self.likelihood.moments(self.design.basis.q @ self.parameters)

    @property
    def residual_df(self) -> int:
        return self.design.frame.n - self.design.basis.rank

    @cached_property
    def pearson(self) -> float:
        """Pearson's chi-squared."""
        squares = (self.likelihood.y - self.moments.mean) ** 2
        return float(np.sum(squares / np.maximum(self.moments.variance, 1e-300)))

    @property
    def observed(self) -> Response:
        response, sizes = self.design.response, self.design.frame.extra.get(self.size_option)
        if sizes is None:
            return response
        return Response(f"{response.name} / {sizes.name}", response.values / sizes.values)

    @property
    def overdispersion(self) -> float:
        """Pearson's dispersion, or 1 if that is less or unknown."""
        return max(self.pearson / self.residual_df, 1.0) if self.residual_df else 1.0

    @property
    def spread(self) -> float:
        """That with which `draw` imitates these data."""
        raise NotImplementedError

    def scaled(self, dispersion: float, df: float | None) -> Self:
        """The same fit, with tests and intervals that allow for this dispersion."""
        likelihood = replace(self.likelihood, inflation=dispersion, df=df)
        return replace(self, maximum=replace(self.maximum, likelihood=likelihood))

    def summary(self) -> FitSummary:
        likelihood, deviances = self.likelihood, np.maximum(-2 * self.moments.loglik, 0.0)
        overall = max(likelihood.y.sum() / likelihood.sizes.sum(), 1e-300)
        centre = self.on_link_scale(overall) if self.design.basis.intercept else 0.0
        flat = likelihood.moments(np.full(len(deviances), np.clip(centre, -700, 700)))
        deviance, null_deviance = float(deviances.sum()), max(-2 * float(flat.loglik.sum()), 0.0)
        details = {"deviance": deviance, "null_deviance": null_deviance}
        if self.residual_df:
            details["dispersion"] = self.pearson / self.residual_df
        return FitSummary(
            max(0.0, 1 - deviance / null_deviance) if null_deviance > 1e-9 else None,
            f"log {self.scale_name} of {self.outcome_name}",
            details | {"residual_df": self.residual_df},
            self.moments.mean,
            np.sign(likelihood.y - self.moments.mean) * np.sqrt(deviances),
        )

    @property
    def outcome_name(self) -> str:
        return self.design.response.name

    def outcome(self, output: int) -> str:
        return f"the {self.target} of {self.outcome_name}"


@dataclass(frozen=True, eq=False, repr=False)
class PoissonFit(CountFit):
    link: ClassVar[Link] = LOG
    target: ClassVar[str] = QuantityName("rate")
    ratio: ClassVar[str | None] = QuantityName("rate_ratio", symbol="IRR")
    size_option: ClassVar[str] = "exposure"
    scale_name: ClassVar[str] = "rate"
    on_link_scale: ClassVar[np.ufunc] = np.log

    @classmethod
    def counts_of(cls, design: ModelDesign, firth: bool) -> CountLikelihood:
        frame, exposures = design.frame, np.ones(design.frame.n)
        if "exposure" in frame.extra:
            name, exposures = _numbers(design, "exposure")
            check_exposures(name, exposures, frame.rows)
        return PoissonLikelihood(design.basis.q, design.response.values, exposures, firth)

    @staticmethod
    def describe_separation(response: str, terms: list[str]) -> str:
        return f'"{response}" is always 0 at some values of {listing(terms)}'

    @property
    def outcome_name(self) -> str:
        exposure = self.design.frame.extra.get("exposure")
        unit = exposure.name if exposure and not is_number(exposure.name) else "exposure"
        return self.design.response.name + (f" per unit of {unit}" if exposure else "")

    @property
    def spread(self) -> float:
        return (self.overdispersion - 1) / float(self.moments.mean.mean())

    def draw(
        self, parameters: Floats, generator: np.random.Generator, count: int, spread: float = 0.0
    ) -> Floats:
        """`spread` is the squared CV of the rows' own rates."""
        means = self.likelihood.moments(self.design.basis.q @ parameters).mean
        return overdispersed_counts(means, spread, generator, count)


@dataclass(frozen=True, eq=False, repr=False)
class BinomialFit(CountFit):
    size_option: ClassVar[str] = "trials"
    scale_name: ClassVar[str] = "odds"
    on_link_scale: ClassVar[np.ufunc] = special.logit

    @classmethod
    def counts_of(cls, design: ModelDesign, firth: bool) -> CountLikelihood:
        (name, totals), rows = _numbers(design, "trials"), design.frame.rows
        events, y, _ = design.response
        advice = "A total is a whole number above 0. Leave out empty rows, by `where`"
        refuse_rows((totals < 1) | (totals != np.floor(totals)), name, totals, rows, advice)
        refuse_rows(y > totals, events, y, rows, f'That is more than its total in "{name}"')
        return BinomialLikelihood(design.basis.q, y, totals, firth)

    @property
    def spread(self) -> float:
        others = float(np.mean(self.likelihood.sizes - 1))
        return min((self.overdispersion - 1) / others, 0.9) if others else 0.0

    def draw(
        self, parameters: Floats, generator: np.random.Generator, count: int, spread: float = 0.0
    ) -> Floats:
        """`spread` is the correlation between the trials of one row."""
        chances = np.tile(special.expit(self.design.basis.q @ parameters), (count, 1))
        if spread:
            shapes = np.maximum([chances, 1 - chances], 1e-12) * (1 / spread - 1)
            chances = generator.beta(shapes[0], shapes[1], chances.shape)
        return generator.binomial(self.likelihood.sizes.astype(np.int64), chances).astype(float)


def _numbers(design: ModelDesign, option: str) -> tuple[str, Floats]:
    if (column := design.frame.extra.get(option)) is None:
        raise HandfulError(
            f'Name the column of totals as `{option}`. For single cases, `model` is "logistic".'
        )
    if column.levels:
        design.frame.table.numbers(column.name)  # names the cell that is no number
        raise HandfulError(f'`{option}` needs numbers, and "{column.name}" holds labels.')
    return column.name, column.values
