"""One test of whether several groups share a rate. Other verbs make it, through the registry."""

import numpy as np

from handful.core import registry
from handful.core.errors import HandfulError
from handful.core.result import Finding, Result
from handful.families.rates.design import Rates


def of_subjects(design: Rates) -> Finding | None:
    """None where a Poisson model has no test, as with no events."""
    columns = {
        "events": np.concatenate(design.events),
        "exposure": np.concatenate(design.exposures),
        "group": np.repeat([f"group {at}" for at in range(len(design.labels))], design.sizes),
    }
    try:
        model = registry.verb("fit").function(
            "events ~ group",
            data=columns,
            model="poisson",
            exposure="exposure",
            independent=True,
            missing_values="",  # the caller has read the data: a 999 is a count
            confidence_level=None,
        )
    except HandfulError:
        return None
    said = "an F test of the deviance of a Poisson regression, scaled for overdispersion"
    return _taken(model.overall, said, ())


def of_totals(design: Rates) -> Finding | None:
    """Given their sum, the groups' events are multinomial, in proportion to the exposures."""
    events, exposures = np.transpose(design.totals)
    if not events.any():
        return None
    shares = (exposures / exposures.sum()).tolist()
    found = registry.verb("proportion").function(
        events.astype(int).tolist(), null=shares, confidence_level=None
    )
    said = f"a {found.method} test of the groups' events against their shares of the exposure"
    return _taken(found, said, found.sources)


def _taken(test: Result | None, name: str, sources: tuple[str, ...]) -> Finding | None:
    if test is None or test.pvalue is None:
        return None
    return Finding(
        pvalue=test.pvalue,
        statistic=test.statistic,
        statistic_name=test.statistic_name,
        df=test.df,
        computation=test.computation,
        n_resamples=test.n_resamples,
        seed=test.seed,
        simulation_error=test.simulation_error,
        procedure=(f"The overall p value is from {name}.",),
        sources=sources,
    )
