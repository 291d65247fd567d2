"""Restricted maximum likelihood (Patterson & Thompson 1971): arrays in, arrays out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Floats
from handful.models.basis import ROUNDING
from handful.models.mixed.criterion import Solution, covariances, solve
from handful.models.mixed.search import minimise
from handful.models.mixed.structure import BlockStack, Structure

_CELLS_PER_BATCH = 60_000
_SINGULAR = 1e-9
_LEAST_RESIDUAL = 1e-6  # of the spread between groups; its square is near the limit of rounding


class Unidentified(HandfulError):
    """The data cannot tell some variance from the others, or from the fixed effects."""

    def __init__(self) -> None:
        super().__init__("The data cannot determine every variance and covariance of the model.")


class NoResidual(HandfulError):
    """The fixed and random effects together fit every row."""

    def __init__(self, df: int = 0) -> None:
        super().__init__("The model fits every row exactly, which leaves no residual variance.")
        self.df = df
        """0 if they would fit any response."""


@dataclass(frozen=True, eq=False)
class RemlFit:
    """Each array has a leading axis of data sets, of length one from `fit_reml`."""

    structure: Structure
    stacks: Sequence[BlockStack]
    solution: Solution
    x: Floats
    ys: Floats
    shift: Floats
    unit: Floats
    """What was fitted is each response less `x @ shift`, in this unit."""

    @property
    def coefficients(self) -> Floats:
        return self.shift + self.solution.coefficients * self.unit[:, None]

    @property
    def root(self) -> Floats:
        """The coefficients' covariance, were the variances known, is `root @ root.mT`."""
        return self.solution.root * self.unit[:, None, None]

    @property
    def deviance(self) -> Floats:
        """Minus twice the restricted log-likelihood."""
        df = len(self.x) - self.x.shape[1]
        return np.asarray(self.solution.point.deviance + 2 * df * np.log(self.unit))

    @property
    def residual_variance(self) -> Floats:
        return self.solution.point.theta[:, -1] * self.unit**2

    @cached_property
    def covariances(self) -> list[Floats]:
        """Of each grouping's effects."""
        parameters = self.structure.parameters
        matrix = parameters.matrix(self.solution.point.theta) * self.unit[:, None, None] ** 2
        each = zip(self.structure.scalings, parameters.parts, strict=False)
        return [scaling @ matrix[:, part, part] @ scaling.T for scaling, part in each]

    @cached_property
    def effects(self) -> list[Floats]:
        """For each grouping, (data sets, groups, effects): the best linear unbiased predictions."""
        structure, theta = self.structure, self.solution.point.theta
        weights = np.column_stack([-self.solution.coefficients, np.ones(len(theta))])
        scores = np.empty((len(theta), structure.spans[-1].stop))
        for blocks, stack in zip(structure.blocks, self.stacks, strict=False):
            residuals = stack.values @ weights[:, None, :, None]
            solved = np.linalg.solve(covariances(theta, stack), residuals)
            scores[:, blocks.effects] = (blocks.loadings.mT @ solved)[..., 0]
        matrix = structure.parameters.matrix(theta) * self.unit[:, None, None]
        each = zip(structure.spans, structure.parameters.parts, structure.scalings, strict=False)
        return [
            scores[:, span].reshape(len(theta), -1, len(scaling))
            @ matrix[:, part, part]
            @ scaling.T
            for span, part, scaling in each
        ]


def check_model(structure: Structure, x: Floats, y: Floats) -> tuple[list[BlockStack], Floats]:
    """Raises `Unidentified` or `NoResidual` where there is no answer; or gives stacks and df."""
    if structure.lacks_variation():
        raise Unidentified
    _, unit, scaled = _standardised(x, y[None])
    left, left_df = within_residuals(structure, x, scaled[0])
    if left_df <= 0:
        raise NoResidual
    if np.abs(left).max() <= max(10 * ROUNDING * np.abs(y).max() / unit[0], _LEAST_RESIDUAL):
        raise NoResidual(left_df)
    stacks, df = _stacked(structure, x, scaled, None)
    # The information is singular everywhere or nowhere, so any point will do.
    point = solve(structure.parameters.identity[None], stacks, df).point
    information = point.information[0] * point.theta[0, -1] ** 2
    scales = np.sqrt(np.maximum(information.diagonal(), 1.0))
    if np.linalg.eigvalsh(information / scales / scales[:, None])[0] < _SINGULAR:
        raise Unidentified
    return stacks, df


def fit_reml(structure: Structure, x: Floats, y: Floats) -> RemlFit:
    """`x` has full rank. Raises as `check_model` does."""
    stacks, df = check_model(structure, x, y)
    shift, unit, _ = _standardised(x, y[None])
    solution = solve(minimise(structure, stacks, df), stacks, df)
    return RemlFit(structure, stacks, solution, x, y[None], shift, unit)


def fit_many(
    structure: Structure, x: Floats, ys: Floats, copies: Floats | None = None
) -> Iterator[RemlFit]:
    """In batches and with no checks: responses (data sets, rows), or resamples of one response.

    `copies` (data sets, blocks) says how often each of `structure.labels` is drawn.
    """
    cells = sum(blocks.effects.size for blocks in structure.blocks) + x.shape[1]
    step = max(1, _CELLS_PER_BATCH // (cells * (x.shape[1] + len(structure.parameters.rows))))
    for first in range(0, len(ys if copies is None else copies), step):
        some = slice(first, first + step)
        own, drawn = (ys[some], None) if copies is None else (ys, copies[some])
        shift, unit, scaled = _standardised(x, own)
        stacks, df = _stacked(structure, x, scaled, drawn)
        # A resample that is fitted perfectly has infinite information, but finite estimates.
        with np.errstate(over="ignore", invalid="ignore"):
            solution = solve(minimise(structure, stacks, df), stacks, df)
        yield RemlFit(structure, stacks, solution, x, own, shift, unit)


def _standardised(x: Floats, ys: Floats) -> tuple[Floats, Floats, Floats]:
    shift = np.linalg.lstsq(x, ys.T)[0].T.astype(np.float64)
    residuals = ys - shift @ x.T
    unit = np.maximum(np.abs(residuals).max(axis=1), 1e-150)
    return shift, unit, residuals / unit[:, None]


def _stacked(
    structure: Structure, x: Floats, ys: Floats, copies: Floats | None
) -> tuple[list[BlockStack], Floats]:
    sizes = np.bincount(structure.labels)
    copies = np.ones((len(ys), len(sizes))) if copies is None else copies
    return structure.stacks(x, ys, copies), copies @ sizes - x.shape[1]


def within_residuals(structure: Structure, x: Floats, y: Floats) -> tuple[Floats, int]:
    """The residuals, and their degrees of freedom, were every random effect a fixed one."""
    outside = structure.split(np.column_stack([x / np.linalg.norm(x, axis=0), y]))[1]
    axes, lengths, _ = np.linalg.svd(outside[:, :-1], full_matrices=False)
    axes = axes[:, lengths > 1e-7]
    df = round(structure.spare.sum()) - axes.shape[1]
    return outside[:, -1] - axes @ (outside[:, -1] @ axes), df
