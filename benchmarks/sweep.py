"""Time every entry of the registry, small and large, by each route and beside any peer.

    python -m benchmarks.sweep [--library] [--command] [--page] [--peers] [--start] [WORD ...]

Words pick the entries whose names contain them, and flags pick the parts to run. The data are each
family's test studies. Times are CPU seconds. `--start` runs each verb's first example afresh.
Beside a peer both do the same job: the same number of draws, and an interval only if the peer
gives one.
"""

import io
import os
import shlex
import signal
import subprocess
import sys
import time
import warnings
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from importlib import import_module
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats import contingency_tables, oneway, proportion

import handful as hf
from benchmarks.harness import HANDFUL, QUICK, ROOT
from handful import cli
from handful.app.request import Request
from handful.app.run import run
from handful.app.spelling import flag_words
from handful.core.registry import commands
from handful.web.answers import answer_view, picture_of

sys.path.append(str(ROOT / "tests"))
cells = import_module("whole.cells")

INPUTS = {
    "n=8 skewed": (8, lambda rng, n: rng.lognormal(1, 0.8, n)),
    "n=40 tied": (40, lambda rng, n: rng.integers(1, 8, n).astype(float)),
    "n=2000 skewed": (2000, lambda rng, n: rng.lognormal(1, 0.8, n)),
}
MAX_SECONDS = 20
SHOWN = 15
NO_INTERVAL = {"confidence_level": None}
DRAWN = NO_INTERVAL | {"exact": False, "n_resamples": 9999}


def with_interval(test, **options):
    return lambda *values: test(*values, **options).confidence_interval()


def permuted(statistic, kind="independent"):
    return lambda *values: stats.permutation_test(
        values, statistic, permutation_type=kind, batch=1000
    )


def resampled(statistic, method, paired=False):
    return lambda *values: stats.bootstrap(
        values, statistic, method=method, paired=paired, batch=1000
    )


def gap(function):
    return lambda x, y, axis: function(x, axis=axis) - function(y, axis=axis)


def ranked(peer):
    return lambda *values: peer(*np.split(stats.rankdata(np.concatenate(values)), cuts(values)))


def cuts(values):
    return np.cumsum([len(sample) for sample in values])[:-1]


def product(x, y, axis):
    return (x * y).sum(axis)


def f_statistic(*samples, axis):
    return sum(sample.sum(axis) ** 2 / sample.shape[axis] for sample in samples)


def regression(model, **options):
    return lambda table: model("y ~ x", table).fit(**options).conf_int()


def peers():
    """By verb, design, method and measure: the peer, and the options that make ours its job."""
    found = {
        "estimate/one-sample/t/mean": (with_interval(stats.ttest_1samp, popmean=8), {}),
        "estimate/one-sample/adjusted-t/mean": (with_interval(stats.ttest_1samp, popmean=8), {}),
        "estimate/one-sample/sign/median": (with_interval(stats.quantile_test, q=8), {}),
        "estimate/one-sample/permutation/mean": (permuted(np.mean, "samples"), DRAWN),
        "estimate/one-sample/permutation/rank": (permuted(np.mean, "samples"), DRAWN),
        "compare/two-groups/welch/mean": (with_interval(stats.ttest_ind, equal_var=False), {}),
        "compare/two-groups/t/mean": (with_interval(stats.ttest_ind), {}),
        "compare/two-groups/permutation/mean": (permuted(gap(np.mean)), DRAWN),
        "compare/two-groups/permutation/median": (permuted(gap(np.median)), DRAWN),
        "compare/two-groups/permutation/spread": (permuted(gap(np.std)), DRAWN),
        "compare/two-groups/permutation/rank": (ranked(permuted(gap(np.mean))), DRAWN),
        "compare/pairs/t/mean": (with_interval(stats.ttest_rel), {}),
        "compare/pairs/permutation/mean": (permuted(gap(np.mean), "samples"), DRAWN),
        "compare/several-groups/f/mean": (lambda *s: stats.tukey_hsd(*s).confidence_interval(), {}),
        "compare/several-groups/brown-forsythe/mean": (
            lambda *s: oneway.anova_oneway(s, use_var="bf"),
            NO_INTERVAL,
        ),
        "compare/several-groups/permutation/mean": (permuted(f_statistic), DRAWN),
        "compare/several-groups/permutation/rank": (ranked(permuted(f_statistic)), DRAWN),
        "correlate/two-variables/t/pearson": (with_interval(stats.pearsonr), {}),
        "correlate/two-variables/jackknife/pearson": (with_interval(stats.pearsonr), {}),
        "correlate/two-variables/permutation/pearson": (permuted(product, "pairings"), DRAWN),
        "correlate/two-variables/permutation/spearman": (permuted(product, "pairings"), DRAWN),
        "proportion/one-proportion/clopper-pearson": (
            lambda k, n: stats.binomtest(k, n, 0.3).proportion_ci(),
            {},
        ),
        "proportion/one-proportion/wilson": (
            lambda k, n: (
                proportion.proportion_confint(k, n, method="wilson"),
                proportion.proportions_ztest(k, n, 0.3, prop_var=0.3),
            ),
            {},
        ),
        "crosstab/a-2-x-2-table/fisher/odds-ratio": (stats.fisher_exact, NO_INTERVAL),
        "crosstab/a-2-x-2-table/central/odds-ratio": (
            with_interval(stats.contingency.odds_ratio),
            {},
        ),
        "crosstab/a-2-x-2-table/yates/difference": (stats.chi2_contingency, NO_INTERVAL),
        "crosstab/a-table-larger-than-2-x-2/chi-squared/association": (stats.chi2_contingency, {}),
        "crosstab/paired-counts/mcnemar/odds-ratio": (contingency_tables.mcnemar, NO_INTERVAL),
        "screen/many-outcomes/welch": (partial(stats.ttest_ind, equal_var=False), NO_INTERVAL),
        "fit/a-linear-model/t": (regression(smf.ols), {}),
        "fit/a-linear-model/hc2": (regression(smf.ols, cov_type="HC2"), {}),
        "fit/a-logistic-model/wald": (regression(smf.logit, disp=0), {}),
    }
    draws = {"n_resamples": 9999}
    for kind in ("percentile", "bca"):
        for measure, function in (("mean", np.mean), ("median", np.median), ("spread", np.std)):
            ending = f"bootstrap-{kind}/{measure}"
            found[f"estimate/one-sample/{ending}"] = resampled(function, kind), draws
            found[f"compare/two-groups/{ending}"] = resampled(gap(function), kind), draws
    return found


class TooSlow(BaseException):
    """Not an Exception, lest a method that tolerates failed resamples swallow it."""


def give_up(*_):
    raise TooSlow


def seconds(call, enough=0.0):
    """The least of the timings that fit in `enough`; None if handful refuses the data."""
    times = []
    while not times or sum(times[1:]) < enough:  # the first call may load a kernel
        start = time.process_time()
        signal.alarm(MAX_SECONDS)
        try:
            call()
        except hf.HandfulError:
            return None
        except TooSlow:
            return MAX_SECONDS
        finally:
            signal.alarm(0)
        times.append(time.process_time() - start)
    return min(times)


def by_library(cell, study, **options):
    return (cells.by_values if study.values else cells.by_formula)(cell, study, **options)


def by_command(cell, study):
    """Without the start of the process, which `--start` times."""
    options = cells.options_for(cell, study)
    flags = [word for name, value in options.items() for word in flag_words(name, value)]
    with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        pd.DataFrame(study.table).to_csv(path := Path(folder, "data.csv"), index=False)
        with redirect_stderr(io.StringIO()) as complaint:
            if cli.main([cell.verb, str(path), *study.words, *flags]):
                raise hf.HandfulError(complaint.getvalue())


def by_page(cell, study):
    """What the server does for an answer and its figure."""
    options = cells.options_for(cell, study)
    request = Request(verb=cell.verb, words=study.words, data=study.table, options=options)
    result = run(request).result
    answer_view(result, False, {})
    if result.has_figure:
        picture_of(result, {})


def cases(chosen):
    for label, (n, draw) in INPUTS.items():
        data = cells.studies(n, partial(draw, np.random.default_rng(n)))
        for cell in cells.all_cells():
            name = f"{cell} {label}"
            if all(word in name for word in chosen):
                yield name, cell, data[cell.verb, cell.design], n


def route(call, chosen):
    for name, cell, study, _ in cases(chosen):
        if taken := seconds(partial(call, cell, study)):
            if taken > 1:
                print(f"({name}: {taken:.1f} s)", file=sys.stderr)
            yield -taken, f"{taken:8.2f} s  {name}"


def ratios(chosen):
    """The peer's time over ours, where the peer takes over 5 ms."""
    known = peers()
    for name, cell, study, n in cases(chosen):
        if str(cell) not in known:
            continue
        peer, options = known[str(cell)]
        if n < 10 and options is DRAWN:  # so few that both list them all
            options = NO_INTERVAL
        theirs = seconds(partial(peer, *(study.values or [study.table])), 0.1)
        if theirs > QUICK and (own := seconds(partial(by_library, cell, study, **options), 0.1)):
            yield theirs / own, f"{theirs / own:8.2f}x  {own * 1000:9.2f} ms  {name}"


def starts(chosen):
    with TemporaryDirectory() as folder:
        copytree(ROOT / "examples", folder, dirs_exist_ok=True)
        for line in (line for verb in commands() for line in verb.examples[:1]):
            if all(word in line for word in chosen):
                before, words = sum(os.times()[2:4]), [HANDFUL, *shlex.split(line)[1:]]
                if not subprocess.run(words, cwd=folder, capture_output=True).returncode:
                    taken = sum(os.times()[2:4]) - before
                    yield -taken, f"{taken:8.2f} s  {line}"


PARTS = {
    "--library": partial(route, by_library),
    "--command": partial(route, by_command),
    "--page": partial(route, by_page),
    "--peers": ratios,
    "--start": starts,
}


def main(words):
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGALRM, give_up)
    chosen = [word for word in words if word not in PARTS]
    for part in [word for word in words if word in PARTS] or PARTS:
        rows = sorted(PARTS[part](chosen))
        print(f"\n{part[2:]}: the worst of {len(rows)}")
        print("\n".join(line for _, line in rows[:SHOWN]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
