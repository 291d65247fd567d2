"""Tolerance limits, in words."""

from dataclasses import replace

from handful.core.result import Result
from handful.families.means.tolerance.methods import Tolerance
from handful.render import apa
from handful.render.result import wording as generic


def name_of(result: Result) -> str:
    one_sided = {"less": "upper tolerance limit", "greater": "lower tolerance limit"}
    return one_sided.get(result.alternative or "", "tolerance limits")


def sentence(result: Result) -> str:
    assert isinstance(result.record, Tolerance) and result.interval and result.confidence_level
    low, high = apa.values(result.interval)
    ends = {"less": f"at or below {high}", "greater": f"at or above {low}"}
    where = ends.get(result.alternative or "", f"between {low} and {high}")
    return (
        f"With {apa.level(result.confidence_level)} confidence, at least "
        f"{apa.level(result.record.content)} of the population's values of {result.title} lie "
        f"{where}{apa.aside(result, None, apa.size(result.n, 'n'))}."
    )


def methods(result: Result) -> str:
    assert isinstance(result.record, Tolerance) and result.confidence_level
    content, level = map(apa.level, (result.record.content, result.confidence_level))
    reported = (
        f"We report the {name_of(result)} for {content} of the population, with {level} "
        f"confidence ({result.record.rule})."
    )
    # Without its interval, which is no confidence interval.
    bare = replace(result, interval=None)
    return generic.methods(bare, f"estimated the range of {result.title}", after=[reported])
