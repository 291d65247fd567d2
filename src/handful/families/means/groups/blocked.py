"""The additive model y ~ block + group, along the last axis, and the designs that it reads.

Blocks are absorbed by centring rather than given columns, so the work is linear in the rows.
"""

from dataclasses import fields, replace
from typing import NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Inference
from handful.core.types import Floats, Integers, Numbers
from handful.data.designs import Blocks, Groups, Measurements, Pairs
from handful.data.labels import listing
from handful.exact.groups.layout import Layout, whitening
from handful.models.confounding import cells_of_values, confounding_note
from handful.numerics.grid import EPSILON
from handful.numerics.means import Estimate, moments, one_mean
from handful.numerics.oneway import f_inference, side_by_side

_MAX_CHECKED = 2e7  # rows times pairs
_MAX_CELLS = 30_000_000  # blocks times groups


class Additive(NamedTuple):
    """A fit, in which differences between `effects` are those between groups within a block."""

    effects: Floats
    loadings: Floats  # the effects' errors are loadings @ independent errors
    between: Numbers  # the sum of squares for groups, after blocks
    residual: Numbers  # exactly 0 if only rounding noise
    df: int
    residuals: Floats

    def f_test(self, epsilon: Numbers = 1) -> Inference:
        df = self.loadings.shape[1]
        statistic = self.between / df / (self.residual / self.df)
        return f_inference(statistic, epsilon * df, epsilon * self.df)


def fit_additive(values: Floats, layout: Layout) -> Additive:
    """Least squares. Shared blocks must link all the groups."""
    centred = layout.centred(values)
    loadings = whitening(layout.information())
    scores = layout.totals(centred) @ loadings
    effects = scores @ loadings.T
    residuals = centred - layout.centred(effects[..., layout.groups])
    residual = np.vecdot(residuals, residuals)
    noise = values.shape[-1] * (4 * EPSILON * np.abs(values).max(axis=-1)) ** 2
    noise += (1e-13) ** 2 * np.vecdot(centred, centred)
    residual *= (residual > noise) & (layout.residual_df > 0)
    between = np.vecdot(scores, scores)
    return Additive(effects, loadings, between, residual, layout.residual_df, residuals)


def _blocks_differ(fit: Additive, values: Floats, layout: Layout) -> bool:
    """By their F test, after allowing for the groups. For one data set."""
    offsets = values - values[0]
    means = layout.totals(offsets) / layout.counts.sum(axis=0)
    explained = max(np.sum((offsets - means[layout.groups]) ** 2) - fit.residual, 0.0)
    df = len(layout.counts) - 1
    return bool(f_inference(explained / df / (fit.residual / fit.df), df, fit.df).pvalue <= 0.05)


def cell_means(values: Floats, layout: Layout) -> tuple[Floats, Layout]:
    """The mean of each group in each block that holds it, and the layout of those means."""
    codes = layout.blocks * layout.n_groups + layout.groups
    cells, counts = np.unique(codes, return_counts=True)
    ordered = values[..., np.argsort(codes, kind="stable")]
    means = np.add.reduceat(ordered, np.cumsum(counts) - counts, axis=-1) / counts
    return means, Layout(cells % layout.n_groups, np.minimum(layout.counts, 1))


def sphericity(fit: Additive, cells: Layout) -> Numbers:
    """Greenhouse & Geisser's (1959) epsilon. An empty cell has a residual of 0."""
    table = _table(fit.residuals, cells)
    products = table.mT @ table
    shares = products / np.trace(products, axis1=-2, axis2=-1)[..., None, None]
    return 1 / ((cells.n_groups - 1) * (shares * shares).sum(axis=(-2, -1)))


def paired_differences(
    means: Floats, cells: Layout, fit: Additive, first: Integers, second: Integers
) -> Estimate:
    """Each difference from the blocks that hold both groups; with none, the model's estimate."""
    table, magnitude = _table(means, cells), 2 * np.abs(means).max(axis=-1)
    each = []
    for i, j in zip(first.tolist(), second.tolist(), strict=True):
        both = (cells.counts[:, i] * cells.counts[:, j]).astype(bool)
        within = (table[..., i] - table[..., j])[..., both]
        modelled = (fit.effects[..., i] - fit.effects[..., j])[..., None]
        each.append(moments(within if both.any() else modelled, magnitude))
    return one_mean(side_by_side(each))


def _table(values: Floats, cells: Layout) -> Floats:
    """A row for each block and a column for each group, with 0 in an empty cell."""
    table = np.zeros((*values.shape[:-1], *cells.counts.shape))
    table[..., cells.blocks, cells.groups] = values
    return table


def laid_out(design: Groups) -> tuple[Floats, Layout]:
    """The values, block after block, and their layout."""
    if not isinstance(design, Blocks):
        sizes = [sample.shape[-1] for sample in design.samples]
        return np.concatenate(design.samples, axis=-1), Layout.independent(sizes)
    if (cells := len(design.block_labels) * len(design.labels)) > _MAX_CELLS:
        raise HandfulError(
            f"Blocks times groups come to {cells:,}; the limit is {_MAX_CELLS:,}. "
            "Compare fewer groups at a time."
        )
    values, groups, blocks = design.stacked()
    layout, rows = Layout.blocked(groups, blocks)
    if (links := layout.linked()).any():
        apart = [label for label, link in zip(design.labels, links, strict=True) if link]
        name = design.block_name
        raise HandfulError(
            f'No "{name}" joins {listing(apart)} to "{design.labels[0]}", so differences between '
            f"them cannot be told from those between one {name} and another. If each {name} got "
            "one treatment, give that column as `unit` instead."
        )
    return values[..., rows], layout


def share_a_block(design: Blocks) -> bool:
    return bool(np.isin(design.blocks[0], design.blocks[1]).any())


def as_pairs(design: Blocks) -> Pairs | None:
    """Two groups as pairs, if each block that holds both holds one value of each."""
    counts = [np.bincount(codes, minlength=len(design.block_labels)) for codes in design.blocks]
    cells = counts[0] * counts[1]
    if cells.max() != 1:
        return None
    rows = [np.argsort(codes) for codes in design.blocks]
    rows = [row[cells[codes[row]] == 1] for row, codes in zip(rows, design.blocks, strict=True)]
    names = [design.block_labels[code] for code in np.flatnonzero(cells).tolist()]
    samples = tuple(sample[..., row] for sample, row in zip(design.samples, rows, strict=True))
    pairs = Pairs(**{field.name: getattr(design, field.name) for field in fields(Pairs)})
    return replace(pairs, samples=samples, cases=(names, names), case_noun=design.block_name)


def block_notes(design: Measurements) -> tuple[str, ...]:
    """Say so if allowing for the blocks overturns what the groups' plain means suggest."""
    if not isinstance(design, Blocks):
        return ()
    values, layout = laid_out(design)
    if layout.proportional:
        return ()
    fit = fit_additive(values, layout)
    # Among many pairs some reverse by chance: ask for blocks that differ, and a clear difference.
    many = len(design.contrasts) > 1
    if many and fit.residual and not _blocks_differ(fit, values, layout):
        return ()
    for first, second in design.contrasts[: max(1, int(_MAX_CHECKED / design.n))]:
        two = design.two_of(first, second)
        values, groups, blocks = two.stacked()
        effect = float(fit.effects[first] - fit.effects[second])
        cells = cells_of_values(values, groups == 0, blocks)._replace(effect=effect)
        if not share_a_block(two) or (many and not cells.is_clear()):
            continue
        names = {"outcome": design.outcome, "block": design.block_name}
        if note := confounding_note(cells, groups=two.labels, levels=design.block_labels, **names):
            return (note,)
    return ()
