"""What every answer about a table shows, whatever its method."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from handful.core.design import Columns, side_by_side
from handful.core.method import LEAST_PVALUE
from handful.core.notes import Note
from handful.core.options import Options
from handful.core.result import Finding
from handful.exact.counts.conditional import informative
from handful.families.counts.design.designs import FOURFOLD, Crosstab
from handful.families.counts.formulas import contingency
from handful.families.counts.methods.fourfold import fourfold_of
from handful.families.counts.methods.random_tables import ZelenProblem
from handful.models.confounding import cells_of_counts, confounding_note
from handful.render import numbers
from handful.resampling.permutation.driver import permutation_test

MAX_BLOCKS_SHOWN = 100


def with_cells(design: Crosstab, options: Options, finding: Finding) -> Finding:
    """Shares, expected counts, the parts of chi-squared, and sizes of effect."""
    table, notes = design.pooled, finding.notes
    expected, columns = contingency.expected_counts(table), table.sum(axis=0)
    contributions = contingency.contributions(table, expected)
    chi_squared, df = float(contributions.sum()), contingency.degrees_of_freedom(table)
    cells = {
        "Share of each row": table / table.sum(axis=1, keepdims=True),
        "Share of each column": table / np.maximum(columns, 1),
        "Expected counts, if unrelated": expected,
        "Contributions to chi-squared": contributions,
    }
    names, groups = [design.groups.name, *design.outcomes.levels], list(design.groups.levels)
    if finding.estimate is None and not columns.all():
        never = design.outcomes.levels[columns.argmin()]
        text = f'No case is "{never}", so this ratio is undefined. Use the difference.'
        notes += (Note(text, "undefined"),)
    return replace(
        finding,
        effect_sizes=_effects(design) | {"cramer_v": contingency.cramer_v(chi_squared, table)},
        details={
            "chi_squared": chi_squared,
            "chi_squared_df": df,
            "critical_value": float(special.chdtri(df, options.alpha)),
        },
        tables={title: side_by_side(names, [groups, *c.T.tolist()]) for title, c in cells.items()},
        notes=notes,
    )


def _effects(design: Crosstab) -> dict[str, float]:
    """Those of a 2 x 2 table that are defined."""
    if design.kind != FOURFOLD:
        return {}
    effect = fourfold_of(design).effect
    sizes = {
        "risk_difference": effect("difference"),
        "risk_ratio": effect("risk-ratio"),
        "odds_ratio": effect("odds-ratio"),
    }
    return {name: size for name, size in sizes.items() if size is not None}


def with_pair_rates(design: Crosstab, finding: Finding) -> Finding:
    (both, first), (second, _) = design.pooled.tolist()
    names, n = (design.groups.name, design.outcomes.name), design.n
    rates = side_by_side(["", "rate"], [names, [(both + first) / n, (both + second) / n]])
    return replace(
        finding,
        effect_sizes={"risk_difference": (first - second) / n},
        details={"discordant_pairs": first + second},
        tables={f"Share that is {design.outcomes.levels[0]}": rates},
    )


def with_adjustment(design: Crosstab, options: Options, finding: Finding) -> Finding:
    """For 2 x 2 tables in blocks: the crude beside the adjusted effect, and why they differ."""
    assert design.blocks is not None
    (block, levels), groups = design.blocks, design.groups.levels
    common = contingency.MantelHaenszel(informative(design.counts))
    cells = cells_of_counts(design.counts)
    effects = {
        "crude_odds_ratio": fourfold_of(design).effect("odds-ratio"),
        "mantel_haenszel_odds_ratio": common.ratio,
        "crude_risk_difference": cells.crude(),
        "adjusted_risk_difference": cells.adjusted(),
    }
    pvalue, test = _homogeneity(common, options) or (1.0, None)
    note = confounding_note(
        cells, outcome=design.success, groups=groups, block=block, levels=levels
    )
    notes: tuple[str, ...] = (note,) if note else ()
    if pvalue <= options.alpha:
        text = (
            f"The odds ratio is not the same in every {block} "
            f"({numbers.p_equals(pvalue)}), so one figure hides real "
            f"differences. Report each {block} as well."
        )
        notes += (Note(text, "heterogeneity"),)
    return replace(
        finding,
        effect_sizes={name: effect for name, effect in effects.items() if effect is not None},
        details={"homogeneity_pvalue": pvalue, "homogeneity_test": test} if test else {},
        tables={f"Rate of {design.success}": _by_block(design)} if worth_listing(design) else {},
        notes=notes + finding.notes,
    )


def worth_listing(design: Crosstab) -> bool:
    """Whether the blocks are few enough to read, and more than single matched sets."""
    return len(design.counts) <= MAX_BLOCKS_SHOWN and design.counts.sum(axis=2).max() > 1


def _by_block(design: Crosstab) -> Columns:
    assert design.blocks is not None
    names, columns = [design.blocks.name], [list[Any](design.blocks.levels)]
    for group, counts in zip(design.groups.levels, design.counts.swapaxes(0, 1), strict=True):
        successes, sizes = counts[:, 0].tolist(), counts.sum(axis=1).tolist()
        names += [group, "of", "rate"]
        rates = [x / n if n else None for x, n in zip(successes, sizes, strict=True)]
        columns += [successes, sizes, rates]
    return side_by_side(names, columns)


def _homogeneity(common: contingency.MantelHaenszel, options: Options) -> tuple[float, str] | None:
    """The p-value and name of a test of one odds ratio. Many tiny blocks are not tested."""
    if len(tables := common.tables) < 2:
        return None
    if common.smallest_fitted_count() >= 5:
        test = common.breslow_day_test()
        name = f"Breslow-Day-Tarone, chi-squared = {test.statistic:.4g} on {test.df} df"
        return max(test.pvalue, LEAST_PVALUE), name
    if len(tables) > MAX_BLOCKS_SHOWN:
        return None
    found = permutation_test(ZelenProblem(tables), Options(seed=options.seed))
    drawn = f"Zelen's test, from {ZelenProblem.n_resamples:,} random draws (seed {options.seed})"
    return found.pvalue or 1.0, drawn if found.n_resamples else "Zelen's exact test"
