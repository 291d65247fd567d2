"""Partial correlation: that of what is left of two variables after regression on covariates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from handful.core.design import Columns
from handful.core.errors import HandfulError
from handful.core.method import as_finding
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Floats
from handful.data.designs import all_but
from handful.data.labels import listing
from handful.families.correlation import formulas
from handful.families.correlation.design import Points
from handful.numerics import correlation

_NOTHING_LEFT = 1e-9  # as a share of a variable's own length


@dataclass(frozen=True, kw_only=True, eq=False)
class AdjustedPoints(Points):
    kind: ClassVar[str] = "two variables with covariates"

    covariates: Floats
    """A row for each numeric covariate, and for each level of one with labels."""
    covariate_names: Sequence[str]
    covariate_records: Mapping[str, Sequence[Any]]

    @property
    def title(self) -> str:
        return f"{super().title}, adjusted for {', '.join(self.covariate_names)}"

    def records(self) -> Columns:
        return {**super().records(), **self.covariate_records}

    def leave_one_out(self) -> Iterator[tuple[str, Self]]:
        for place, (name, rest) in enumerate(super().leave_one_out()):
            kept = {n: all_but(cells, place) for n, cells in self.covariate_records.items()}
            covariates = np.delete(self.covariates, place, axis=1)
            yield name, replace(rest, covariates=covariates, covariate_records=kept)


def residuals(design: AdjustedPoints, ranks: bool) -> tuple[Floats, Floats, Floats]:
    """Of x and of y, or of their ranks; and an orthonormal basis of the centred covariates."""
    rows = np.vstack([design.x, design.y, design.covariates])
    if ranks:
        rows = np.array([formulas.Ranked.of(row).ranks / 2 for row in rows])
    rows -= rows[:, :1].copy()
    rows -= rows.mean(axis=1, keepdims=True)
    units = np.abs(rows).max(axis=1, keepdims=True)
    rows /= np.where(units > 0, units, 1)
    basis, sizes, _ = np.linalg.svd(rows[2:].T, full_matrices=False)
    basis = basis[:, sizes > _NOTHING_LEFT * sizes[0]]  # a redundant covariate costs no df
    if design.n < basis.shape[1] + 3:
        raise HandfulError(
            f"{design.n} complete rows are too few to allow for "
            f"{listing(design.covariate_names)}. Name fewer `covariates`."
        )
    left = rows[:2] - rows[:2] @ basis @ basis.T
    for name, before, after in zip((design.x_name, design.y_name), rows, left, strict=False):
        if np.linalg.norm(after) <= _NOTHING_LEFT * np.linalg.norm(before):
            raise HandfulError(
                f'The covariates account for all of the {"ranks of " if ranks else ""}"{name}", so '
                "nothing is left to correlate. Name fewer `covariates`."
            )
    return left[0] * units[0], left[1] * units[1], basis


def partial_correlation(
    measure: str, jackknife: bool, design: AdjustedPoints, options: Options
) -> Finding:
    """Each covariate costs one row's worth of information (Fisher 1924)."""
    ranks = measure == "spearman"
    (formulas.ranked if ranks else formulas.check_points)(design, options)
    x, y, basis = residuals(design, ranks)
    points, n = correlation.centred_pair(x, y), design.n - basis.shape[1]
    step = formulas.spearman_step(design.n) if ranks else 0.0
    r = formulas.short_of_one(points.r, step)
    if abs(r) == 1:
        return Finding(estimate=float(r), notes=(_PERFECT,))
    error = correlation.spearman_error(r, n) if ranks else correlation.pearson_error(n)
    if jackknife:
        error = max(error, correlation.z_error_of(r, _without_each(points.x, points.y, basis)))
    found = formulas.rank_inference(points.r, error, step, options, None if jackknife else n)
    name = "z" if found.df is None else "t"
    return as_finding(found, name, notes=formulas.too_few_note(found, n) and (_TOO_FEW,))


def _without_each(x: Floats, y: Floats, basis: Floats) -> Floats:
    """The partial correlation with each row left out, from residuals of length 1."""
    room = 1 - 1 / len(x) - np.vecdot(basis, basis)
    pull = np.where(room > _NOTHING_LEFT, 1 / np.maximum(room, _NOTHING_LEFT), 0)
    squares = (1 - pull * x * x) * (1 - pull * y * y)
    left = squares > _NOTHING_LEFT
    return np.where(left, (x @ y - pull * x * y) / np.sqrt(np.where(left, squares, 1)), 0)


_PERFECT = (
    "After the covariates the two agree perfectly, so there is no residual variance to give "
    "an interval or a p-value. Check that neither was computed from the other columns."
)
_TOO_FEW = "With so few rows beside the covariates the interval rules nothing out. More are needed."
