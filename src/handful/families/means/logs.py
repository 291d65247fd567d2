"""Any method for means, run on logs: a geometric mean, or a ratio of geometric means."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Inference, Method
from handful.core.options import Options
from handful.core.result import Distribution, Finding, Interval
from handful.core.results import Results
from handful.data.designs import Groups
from handful.numerics.adjustment import Found
from handful.numerics.inference import exp_or_infinity
from handful.numerics.intervals import rescaled

if TYPE_CHECKING:
    from handful.families.means.factorial.design import Factorial

Loggable: TypeAlias = "Groups | Factorial"

_MEASURES: dict[tuple[str, ...], tuple[str, str]] = {
    ("one sample",): ("geometric-mean", "Geometric mean"),
    ("pairs",): ("ratio", "Geometric mean ratio"),
}


def on_logs(methods: Iterable[Method]) -> tuple[Method, ...]:
    """Each of them, bar any for a known SD, which would not be that of the logs."""
    return tuple(_on_logs(method) for method in methods if "known_sd" not in method.accepts)


def _on_logs(method: Method) -> Method:
    measure, quantity = _MEASURES.get(method.designs, ("ratio", "Ratio of geometric means"))
    return replace(
        method,
        measure=measure,
        quantity=quantity,
        title=f"{method.title}, on logs",
        assumes=f"{method.assumes} (all on the log scale)",
        run=partial(_run, method.run, quantity),
        batch=method.batch and partial(_batch, method.batch),
        ratio=True,
        takes_summaries=False,
    )


def check_positive(design: Loggable, advice: str) -> None:
    for label, sample, cases in design.labelled():
        if (sample <= 0).any():
            place = int(sample.argmin())
            raise HandfulError(
                f'Logs need values above zero, but "{label}" has {sample[place]:g} at '
                f"{design.case_noun} {cases[place]}. {advice}"
            )


def _logged(design: Loggable, options: Options) -> tuple[Loggable, Options]:
    null = options.null
    if null is not None and null <= 0:
        raise HandfulError(f"On a ratio scale `null` must be above 0; got {null:g}.")
    logs = replace(design.logged(), outcome=f"log({design.outcome})")
    return logs, replace(options, null=None if null is None else math.log(null))


def _run(
    run: Callable[[Loggable, Options], Finding], quantity: str, design: Loggable, options: Options
) -> Finding:
    check_positive(design, 'Use the measure "mean" or "rank".')
    finding = replace(unlogged(run(*_logged(design, options))), quantity=None)
    if isinstance(draws := finding.draws, Distribution) and draws.kind == "bootstrap":
        draws = draws._replace(
            values=np.exp(draws.values), observed=exp_or_infinity(draws.observed), label=quantity
        )
        finding = replace(finding, draws=draws)
    elif draws is not None:
        finding = replace(finding, draws=partial(_labelled, draws))
    if finding.means is not None:
        finding = replace(finding, means=_geometric(finding.means))
    if (parts := finding.parts) is None:
        return finding
    names = design.ratio_names()
    ratios = {
        names.get(name, name): replace(
            unlogged(part),
            null=None if part.null is None else math.exp(part.null),
            title=design.title,
            quantity=quantity,
            ratio=True,
            direction=names.get(part.direction, part.direction),
        )
        for name, part in parts.items()
    }
    return replace(finding, parts=Results.of(ratios, title=parts.title, notes=parts.notes))


def _labelled(draws: Distribution | Callable[[], Distribution]) -> Distribution:
    """A null distribution stays on the scale on which it was tested."""
    found = draws() if callable(draws) else draws
    return found._replace(label=f"{found.label}, on logs")


def _geometric(means: Results) -> Results:
    rows = (replace(unlogged(mean), quantity="Geometric mean") for mean in means.rows)
    return replace(means, rows=tuple(rows), title=means.title.replace("means", "geometric means"))


def unlogged(finding: Found) -> Found:
    estimate = None if finding.estimate is None else exp_or_infinity(finding.estimate)
    interval = finding.interval and Interval(*map(exp_or_infinity, finding.interval))
    return replace(finding, estimate=estimate, interval=interval, standard_error=None)


def _batch(
    batch: Callable[[Loggable, Options], Inference], design: Loggable, options: Options
) -> Inference:
    return rescaled(batch(*_logged(design, options)), np.exp)
