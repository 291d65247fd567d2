"""A model of times to an event: the usual layout, and the quantiles of a parametric one."""

from handful.families.survival.regression.result import EventModel, LifetimeModel, checked_shares
from handful.models import layout as generic
from handful.render.blocks import Layout, Paragraph
from handful.render.results.layout import results_grid


def layout(model: EventModel) -> Layout:
    if not isinstance(model, LifetimeModel):
        return generic.layout(model)
    found = model.quantiles
    has_b10 = 0.1 in checked_shares(model.fit.design.options.quantiles)
    caption = f"{found.title} (B10 has 10% below it)" if has_b10 else found.title
    return generic.layout(model, [results_grid(found, caption), Paragraph(found.remark)])
