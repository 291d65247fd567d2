"""Sentences about counts: a proportion, or a table."""

from handful.core.question import design_of
from handful.core.result import Result
from handful.families.counts.design.categories import Categories
from handful.families.counts.design.designs import Crosstab, PairedTable, Trials
from handful.families.counts.design.ordered import OrderedTable
from handful.render import apa
from handful.render.claims import against_margin, contrast, hedged, leaning, significant, stated
from handful.render.result import wording as generic


def sentence(result: Result) -> str:
    design = design_of(result, object)
    if isinstance(design, Trials):
        return _proportion(result, design)
    if isinstance(design, Categories):
        return _goodness_of_fit(result, design)
    if isinstance(design, OrderedTable):
        return _trend(result, design)
    return _table(result, design_of(result, Crosstab))


def methods(result: Result) -> str:
    design = design_of(result, object)
    if isinstance(design, Trials):
        return generic.methods(result, "estimated the proportion")
    if isinstance(design, Categories):
        shares = apa.series(map(apa.percent, design.shares))
        levels = apa.series(design.outcomes.levels)
        return generic.methods(result, f"tested the counts of {levels} against shares of {shares}")
    if isinstance(design, OrderedTable):
        scores = apa.series(map(apa.given, design.scores.tolist()))
        said = f"The groups' scores were {scores}."
        task = f"tested for a trend in the proportion with {design.success}"
        return generic.methods(result, task, after=[said])
    assert isinstance(design, Crosstab)
    sides = f"{design.groups.name or 'rows'} and {design.outcomes.name or 'columns'}"
    if isinstance(design, PairedTable):
        return generic.methods(result, f"compared the paired proportions for {sides}")
    within = f", stratified by {design.blocks.name or 'block'}," if design.blocks else ""
    return generic.methods(result, f"assessed the association between {sides}{within}")


def _test(result: Result) -> str:
    return apa.test(result, exact=result.method != "mid-p")


def _proportion(result: Result, design: Trials) -> str:
    name, (success, _) = design.outcomes
    subject = f"with {name} = {success}" if name else "of successes"
    figures = apa.joined(apa.estimate_of(result, style="percent"), _test(result))
    ending = apa.aside(result, None, f"{design.successes:,} of {design.n:,}")
    return f"The proportion {subject} was {figures}{ending}{against_margin(result)}."


def _goodness_of_fit(result: Result, design: Categories) -> str:
    name, levels = design.outcomes
    each = (
        f"{level}: {count:,}, or {apa.percent(count / design.n)} against {apa.percent(share)}"
        for level, count, share in zip(levels, design.counts.tolist(), design.shares, strict=True)
    )
    evidence = "evidence" if significant(result) else "no clear evidence"
    size = f"Cohen's {apa.equals('w', result.effect_sizes['cohen_w'], 2)}"
    return (
        f"There was {evidence} that the shares{f' of {name}' if name else ''} departed from those "
        f"expected ({apa.first_few(each, len(levels))}): "
        f"{apa.joined(size, _test(result))}{apa.aside(result, None, apa.size(design.n))}."
    )


def _trend(result: Result, design: OrderedTable) -> str:
    lean, along = leaning(result), design.groups.name or "the score"
    subject = f"the proportion {'in' if not design.outcomes.name else 'with'} {design.success}"
    claim = f"in this sample, {subject} had no linear trend with {along}"
    if lean:
        claim = hedged(result, f"{subject} {'rose' if lean > 0 else 'fell'} with {along}")
    figures = apa.joined(apa.named_estimate(result), _test(result))
    return stated(result, claim, figures, apa.size(design.n))


def _table(result: Result, design: Crosstab) -> str:
    size = apa.size(design.n) + (" pairs" if isinstance(design, PairedTable) else "")
    if design.counts.shape[1:] != (2, 2):
        claim, figures = _association(result, design)
    else:
        first, second = _rates(design)
        success = design.outcomes.levels[0] if isinstance(design, PairedTable) else design.success
        share = f"the proportion {'in' if success.startswith('column ') else 'with'} {success} was"
        verb = f"the odds of {success} were" if design.blocks else share
        claim = f"{verb} compared between {first} and {second}"
        if (lean := leaning(result)) is not None:
            claim = contrast(result, lean, verb, (first, second))
        undefined = f"{apa.lowered(result.quantity or '')} undefined" if lean is None else ""
        figures = apa.joined(undefined, apa.named_estimate(result), _test(result))
    if design.blocks:
        claim = f"allowing for {design.blocks.name or 'blocks'}, {claim}"
    return stated(result, claim, figures, size)


def _rates(design: Crosstab) -> list[str]:
    """Each group with its count. Totals over blocks are left out, since they can run backwards."""
    counts = design.pooled
    names = [apa.level_name(design.groups.name, level) for level in design.groups.levels]
    if design.blocks:
        return names
    successes, totals = counts[:, 0].tolist(), counts.sum(axis=1).tolist()
    if isinstance(design, PairedTable):
        names = [design.groups.name, design.outcomes.name]
        successes, totals = [totals[0], successes[0] + successes[1]], [design.n] * 2
    return [
        f"{name} ({count:,} of {total:,}, {apa.percent(count / total)})"
        for name, count, total in zip(names, successes, totals, strict=True)
    ]


def _association(result: Result, design: Crosstab) -> tuple[str, str]:
    groups, outcomes = design.groups, design.outcomes
    evidence = "evidence" if significant(result) else "no clear evidence"
    claim = (
        f"there was {evidence} of an association between {groups.name or 'rows'} and "
        f"{outcomes.name or 'columns'} in the {len(groups.levels)} by {len(outcomes.levels)} table"
    )
    strength = result.effect_sizes.get("cramer_v")
    size = "" if strength is None else f"Cramér's {apa.bounded('V', strength)}"
    return claim, apa.joined(size, _test(result))
