"""A model for events out of a total: its coefficients, then its lethal doses."""

from handful.families.regression.glm.lethal_dose import BinomialModel
from handful.models import layout as generic
from handful.render.blocks import Layout, Notes
from handful.render.results.layout import results_grid


def layout(model: BinomialModel) -> Layout:
    doses = model.parts
    return [*generic.layout(model, [results_grid(doses, name=doses.title)]), Notes(doses.notes)]
