"""The default (JZS) Bayes factor for one mean, pairs and two means."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Method
from handful.core.options import Options
from handful.core.result import Finding
from handful.data.column import LARGEST_VALUE
from handful.data.designs import Groups, Summaries
from handful.families.means.options import MeansOptions
from handful.families.means.samples import t_tests
from handful.families.means.samples.samples import single_moments, two_moments
from handful.numerics.bayes import QUANTITY, bayes_finding, log_jzs_factors

DEFAULT_SCALE = math.sqrt(0.5)

_SCALES = (0.25, 0.5, DEFAULT_SCALE, 1.0, math.sqrt(2), 2.0)


def methods(scale: float | None) -> list[Method]:
    scale = scale or DEFAULT_SCALE
    jzs = Method(
        name="jzs",
        measure="mean",
        designs=("one sample", "pairs", "two groups"),
        title="Bayes factor with the default (JZS) prior",
        quantity=QUANTITY,
        assumes="independent, normal values or paired differences, and one spread for two groups",
        sources=("Rouder et al. 2009",),
        run=partial(_jzs, scale),
        takes_summaries=True,
    )
    on_logs = replace(
        jzs,
        title=f"{jzs.title}, on logs",
        assumes=f"{jzs.assumes} (all on the log scale)",
        run=partial(_jzs_on_logs, scale),
        ratio=True,
        takes_summaries=False,
    )
    return [jzs, *(replace(on_logs, measure=measure) for measure in ("ratio", "geometric-mean"))]


def _jzs_on_logs(scale: float, design: Groups, options: Options) -> Finding:
    assert options.null is not None
    return _jzs(scale, design.logged(), options, math.log(options.null))


def _jzs(
    scale: float, design: Groups | Summaries, options: Options, null: float | None = None
) -> Finding:
    """`null` is given when the design's values are on another scale than `options.null`."""
    if MeansOptions.of(options).known_sd is not None:
        raise HandfulError("This Bayes factor takes the SD as unknown: leave out `known_sd`.")
    test_options = Options(null=options.null if null is None else null, confidence_level=None)
    notes: tuple[str, ...] = ()
    samples = two_moments(design) if design.kind == "two groups" else [single_moments(design)]
    if all(sample.n < 2 or sample.variance == 0 for sample in samples):
        raise HandfulError("The values do not vary, so there is no effect in SDs to weigh.")
    if design.kind == "two groups":
        test, (x, y) = t_tests.pooled(design, test_options), samples
        size = x.n * y.n / (x.n + y.n)
        small, large = sorted((x.n, y.n))
        quiet, noisy = sorted((x.variance, y.variance))
        if small > 2 and large > 1.2 * small and noisy > 4 * quiet:
            notes = (
                "The groups differ in both size and spread, and this factor takes their spreads to "
                "be equal. Go by Welch's interval, or take logs if they even out the spreads.",
            )
    else:
        test, size = t_tests.student(design, test_options), design.n
    assert test.statistic is not None and isinstance(test.df, float)
    if abs(test.statistic) > LARGEST_VALUE:
        raise HandfulError("`null` is too many SDs from the data to compute with. Check its units.")
    scales = sorted({*(s for s in _SCALES if not math.isclose(s, scale, rel_tol=1e-3)), scale})
    logs = log_jzs_factors(test.statistic, test.df, size, np.array(scales), options.alternative)
    found = bayes_finding(
        logs.tolist(),
        scales.index(scale),
        options,
        priors={"prior scale": scales},
        prior=f"Cauchy prior on the standardised effect, with scale {scale:#.3g}",
        details={"prior": "Cauchy, on the effect in SDs", "prior_scale": scale},
        notes=notes,
    )
    return replace(found, statistic=test.statistic, statistic_name="t", df=test.df)
