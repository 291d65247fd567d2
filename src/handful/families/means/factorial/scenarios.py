"""Populations in which no term has an effect, for `audit`; `plan` adds effects to them."""

from dataclasses import dataclass, replace

import numpy as np

from handful.core.question import Question
from handful.core.types import Floats, Integers
from handful.families.means.factorial.design import Factorial
from handful.families.means.factorial.layout import FactorialLayout
from handful.families.means.factorial.methods import REPEATED
from handful.resampling import reruns
from handful.resampling.populations import Population, Source, antilogs, shaped_like
from handful.resampling.scenario import HARD_SHAPES, LIKE_YOURS, UNEQUAL, Simulated

_SPREAD_RATIO = 3.0
_MAX_OCCASIONS = 200


@dataclass(frozen=True)
class SubjectErrors:
    """A subject's values are `root` times independent draws, and each row is then scaled."""

    template: Factorial
    population: Population
    root: Floats
    """(occasions, draws). With independent rows there is one occasion."""
    scales: Floats | float = 1.0
    means: Floats | float = 0.0
    on_logs: bool = False

    @property
    def size(self) -> int:
        return self.template.layout.n

    def draw(self, generator: np.random.Generator, count: int) -> reruns.Arrays:
        subjects, occasions = places(self.template.layout)
        shape = (count, int(subjects.max()) + 1, self.root.shape[1])
        table = Source.of(self.population).draw(generator, shape) @ self.root.T
        values = table[:, subjects, occasions] * self.scales + self.means
        return (antilogs(values) if self.on_logs else values,)

    def design(self, arrays: reruns.Arrays) -> Factorial:
        return replace(self.template, values=arrays[0])


def places(layout: FactorialLayout) -> tuple[Integers, Integers]:
    """Each row's subject and occasion."""
    if layout.subjects is None:
        return np.arange(layout.n), np.zeros(layout.n, np.int64)
    if layout.kind == REPEATED:
        return layout.subjects.codes, layout.combinations(layout.within)
    slots, occasions = layout.within_subjects.slots, np.empty(layout.n, np.int64)
    occasions[slots[slots >= 0]] = np.nonzero(slots >= 0)[1]
    return layout.subjects.codes, occasions


def equal_correlations(count: int, correlation: float) -> Floats:
    """The root of a covariance with unit variances."""
    return np.column_stack(
        [np.full(count, correlation**0.5), np.eye(count) * (1 - correlation) ** 0.5]
    )


def scenarios(question: Question[Factorial]) -> dict[str, Simulated]:
    design, on_logs = question.design, question.method.ratio
    layout, normal = design.layout, HARD_SHAPES["normal"]
    count = int(places(layout)[1].max()) + 1
    own = _like(design.logged() if on_logs else design)
    variance = np.mean(np.sum(own.root**2, 1)) * np.mean(np.square(own.scales)) if own else 1.0
    sd = float(np.sqrt(variance))
    alike = sd * (equal_correlations(count, 0.5) if count > 1 else np.ones((1, 1)))
    found = {LIKE_YOURS: replace(own, template=design)} if own else {}
    found |= {name: SubjectErrors(design, shape, alike) for name, shape in HARD_SHAPES.items()}
    if len(np.unique(groups := layout.combinations(layout.between or layout.within))) > 1:
        sizes = np.bincount(groups)
        scales = np.where(groups == np.where(sizes, sizes, layout.n).argmin(), _SPREAD_RATIO, 1.0)
        found[UNEQUAL] = SubjectErrors(design, normal, alike, scales / np.sqrt(np.mean(scales**2)))
    if layout.kind == REPEATED and count > 2:
        steps = np.tril(np.ones((count, count)))
        found["random walk"] = SubjectErrors(design, normal, sd * steps / np.sqrt((count + 1) / 2))
    null = float(on_logs)
    truth = null if design.is_one_difference else None
    return {
        name: Simulated(replace(errors, on_logs=on_logs), truth, null)
        for name, errors in found.items()
    }


def _like(design: Factorial) -> SubjectErrors | None:
    """The residuals' shape and covariance, with each group's own spread."""
    layout, (subjects, occasions) = design.layout, places(design.layout)
    stratum, count = layout.independent, int(occasions.max()) + 1
    residuals = stratum.fit(design.values).residuals
    if not residuals.any() or count > _MAX_OCCASIONS:
        return None
    groups = layout.combinations(layout.between)
    sds = np.sqrt(
        np.bincount(groups, residuals**2) / np.maximum(np.bincount(groups, stratum.freedom), 1e-9)
    )
    scales = np.where(sds > 0, sds, sds.max())[groups]
    table = np.zeros((subjects.max() + 1, count))
    table[subjects, occasions] = residuals / scales
    _, lengths, axes = np.linalg.svd(table, full_matrices=False)
    # The floor keeps a direction that so few subjects could not show from having no variance.
    root = np.hstack([axes.T * lengths, np.eye(count) * 0.05 * lengths.mean()])
    root /= np.sqrt(np.mean(np.sum(root**2, axis=1)))
    return SubjectErrors(design, shaped_like(residuals / scales), root, scales)
