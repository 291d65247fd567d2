"""Ranks within blocks, weighted so that blocks of different sizes combine efficiently."""

import math

import numpy as np

from handful.core.types import Floats, Integers
from handful.exact.groups.group_sums import scaled_bits
from handful.exact.groups.layout import Layout
from handful.numerics.grid import on_grid
from handful.numerics.ranks import doubled_ranks

_LARGEST_MULTIPLE = 1 << 16


def rank_scores(values: Floats | Integers, layout: Layout) -> tuple[Integers, int]:
    """Each midrank over its block's size plus one (van Elteren 1960), as whole numbers from 0.

    Also returns their slack, which is 0 unless the blocks have very many different sizes.
    """
    whole = values if values.dtype.kind == "i" else doubled_ranks(np.asarray(values, float))
    ranks = layout.doubled_ranks(np.asarray(whole, np.int64))
    ranks -= np.minimum.reduceat(ranks, layout.starts)[layout.blocks]
    divisors = layout.block_sizes + 1
    distinct = np.unique(divisors).tolist()
    multiple = math.lcm(*distinct)
    if multiple // distinct[0] > _LARGEST_MULTIPLE:
        grid = on_grid(ranks / divisors[layout.blocks], bits=scaled_bits(len(values)))
        return grid.scaled, grid.slack
    scaled = ranks * (multiple // divisors)[layout.blocks]
    return scaled // (int(np.gcd.reduce(scaled)) or 1), 0
