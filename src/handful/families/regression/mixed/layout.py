"""A `MixedModel`: the coefficients, then the variance components."""

import math

from handful.core.design import Columns
from handful.families.regression.mixed.result import MixedModel
from handful.models import layout as general
from handful.render import numbers
from handful.render.blocks import Block, Facts, Grid, Layout, grid_of


def layout(model: MixedModel) -> Layout:
    facts = [
        *((f"Correlation ({name})", numbers.fixed(r, 3)) for name, r in model.correlations.items()),
        ("Intraclass correlation", _icc_text(model)),
        ("Groups", ", ".join(f"{name} {count:,}" for name, count in model.groups.items())),
    ]
    workings: list[Block] = [
        Facts([("REML criterion", numbers.fixed(model.reml_criterion, 3))]),
        *(grid_of(table, f"Random effects of {n}") for n, table in model.random_effects.items()),
    ]
    return general.layout(model, [_variances(model)], facts, workings)


def _variances(model: MixedModel) -> Grid:
    variances = list(model.variances.values())
    columns: Columns = {
        "": list(model.variances),
        "variance": [numbers.number(variance) for variance in variances],
        "SD": [numbers.number(math.sqrt(variance)) for variance in variances],
    }
    if model.icc is not None:
        columns["share"] = [numbers.share(variance / sum(variances)) for variance in variances]
    return grid_of(columns, "Variance components")


def _icc_text(model: MixedModel) -> str:
    if model.icc is None or model.icc_interval is None or model.confidence_level is None:
        return numbers.fixed(model.icc, 3)
    icc, low, high = (numbers.fixed(value, 3) for value in (model.icc, *model.icc_interval))
    return f"{icc}  ({numbers.percent(model.confidence_level)} CI {low} to {high})"
