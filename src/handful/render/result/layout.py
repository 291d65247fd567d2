"""Any `Result`: the answer, a second opinion, the data in brief, and how it was reached."""

from collections.abc import Sequence

from handful.core.design import Columns
from handful.core.result import QuantityName, Result
from handful.render import apa, numbers, opinions
from handful.render.blocks import Facts, Heading, Layout, Notes, Workings, grid_of
from handful.render.numbers import Shown
from handful.render.results.layout import results_grid, table_grids

Fact = tuple[str, str]

EFFECT_NAMES = {
    "cohen_d": "Cohen's d",
    "cohen_dz": "Cohen's d (SD of the differences)",
    "cohen_dav": "Cohen's d (average SD)",
    "hedges_g": "Hedges' g",
    "superiority": "Probability of superiority",
    "cohen_d_within": "Cohen's d (SD within blocks)",
    "cohen_d_residual": "Cohen's d (residual SD)",
    "cohen_f": "Cohen's f",
    "cohen_w": "Cohen's w",
    "kendall_w": "Kendall's W",
    "mantel_haenszel_odds_ratio": "Mantel-Haenszel odds ratio",
    "cramer_v": "Cramer's V",
}
_MINOR_EFFECTS = ("hedges_g", "cohen_dav", "superiority", "omega_squared", "cohen_f")


def layout(result: Result) -> Layout:
    return around(result)


def data(result: Result) -> Columns:
    """The data as analysed, for a report."""
    return result.question.design.records() if result.question else {}


def around(
    result: Result,
    facts: Sequence[Fact] = (),
    blocks: Layout | None = None,
    answer: Sequence[Fact] = (),
    overview: Columns | None = None,
) -> Layout:
    """The usual layout, with a family's `facts` under the answer.

    `blocks` replace the result's tables, `answer` the lines for the estimate, interval and p, and
    `overview` its descriptive statistics.
    """
    parts, sizes = result.parts, result.effect_sizes
    own = QuantityName.of(result.quantity).effect_size
    minor = [name for name in sizes if name in _MINOR_EFFECTS and name != own]
    main = effect_facts(result, [name for name in sizes if name not in minor])
    second = opinions.of(result.second_opinion)
    notes = (*result.notes, *(parts.notes if parts else ()), *opinions.notes(second))
    workings = [*effect_facts(result, minor), *detail_facts(result), *_rules(result)]
    pairs = (opinion.result.parts for opinion in second.values())
    others = [results_grid(p, f"Second opinion. {p.title}") for p in pairs if p]
    return [
        Heading(": ".join(filter(None, (result.title, result.method_title)))),
        Facts([*(answer or answer_facts(result)), *main, *facts]),
        opinions.line(second, result.quantity),
        grid_of(overview or result.overview, name="Descriptive statistics"),
        *([results_grid(parts, parts.title)] if parts else []),
        *(table_grids(result) if blocks is None else blocks),
        Workings([Facts([fact for fact in workings if fact not in facts]), *others]),
        Facts([("Permuted", scheme_text(result)), *basis_facts(result, result.assumes)]),
        Notes(list(dict.fromkeys(notes))),
    ]


def answer_facts(result: Result) -> list[Fact]:
    facts = estimate_facts(result, result.direction)
    if result.pvalue is not None:
        facts.append(("p-value", numbers.pvalue(result.pvalue) + _test_of(result)))
    facts.append(("Adjusted p-value", numbers.pvalue(result.adjusted_pvalue)))
    facts.append(("Test", statistic_text(result)))
    if (tested := result.equivalence) is not None:
        facts.append(("Margin", numbers.span(*tested.margin)))
        facts.append(("Equivalence p-value", numbers.pvalue(tested.pvalue)))
        facts.append(("Equivalence interval", numbers.anything(tested.interval)))
    return [fact for fact in (*facts, ("Conclusion", result.conclusion or "")) if fact[1]]


def estimate_facts(result: Result, remark: str) -> list[Fact]:
    estimate, interval, level = numbers.number(result.estimate), "", result.confidence_level
    if result.interval is not None:
        estimate, interval = numbers.estimate_with_span(result.estimate, *result.interval)
    if estimate and remark:
        estimate += f"  ({remark})"
    return [
        (result.quantity or "Estimate", estimate),
        (f"{numbers.percent(level)} interval" if level else "Interval", interval),
    ]


def _test_of(result: Result) -> str:
    if result.null is None:
        return ""
    null = numbers.number(result.null, 12)
    if result.parts and result.parts.at(0).adjustment:
        side = result.alternative
        if side in ("less", "greater"):
            return f"  (one-sided: is any pair {side} than {null}?)"
        stated = result.question is None or result.question.options.null is not None
        alike = not stated or result.null == float(result.ratio)
        if not alike:
            return f"  (overall, against {null})"
        if result.from_pairs and result.with_control:
            return "  (overall: does any group differ from the control?)"
        return "  (overall: do any groups differ?)"
    if result.alternative in ("less", "greater"):
        return f"  (one-sided: is it {result.alternative} than {null}?)"
    return f"  (two-sided, against {null})"


def effect_facts(result: Result, names: Sequence[str]) -> list[Fact]:
    facts = []
    sizes = result.effect_sizes
    for name in names:
        if name == "cohen_dz" and "cohen_d" in sizes:
            continue
        shown = "cohen_dz" if name == "cohen_d" and "cohen_dz" in sizes else name
        text = numbers.number(sizes[name], 3)
        if ends := result.effect_intervals.get(name):
            size, low, high = numbers.alike([sizes[name], *ends], 3)
            text = Shown(f"{size}  ({low} to {high})", sizes[name], ends)
        if name == "cohen_d" and result.effect_label:
            text += f", {result.effect_label}"
        if name == "superiority" and result.direction:
            text += f"  (that {result.direction} is above 0 for a random pair)"
        if (label := EFFECT_NAMES.get(shown, in_words(shown))) != result.quantity:
            facts.append((label, text))
    return facts


def detail_facts(result: Result) -> list[Fact]:
    """Every one of the result's `details`, as it is."""
    return [
        (in_words(name), numbers.pvalue(v) if name.endswith("pvalue") else numbers.anything(v))
        for name, v in result.details.items()
    ]


def _rules(result: Result) -> list[Fact]:
    return [
        ("Two-sided rule", result.two_sided_rule or ""),
        ("Smallest attainable p", numbers.pvalue(result.smallest_pvalue or None)),
    ]


def statistic_text(result: Result) -> str:
    if result.statistic is None or result.statistic_name is None:
        return ""
    df = result.df
    freedom = ", ".join(map(numbers.number, df if isinstance(df, tuple) else (df,)))
    name = f"{result.statistic_name}({freedom})" if freedom else result.statistic_name
    return Shown(f"{name} = {numbers.number(result.statistic)}", result.statistic)


def computation_text(result: Result, accuracy: bool = True) -> str:
    if result.computation == "exact":
        total = result.arrangements
        return f"exactly, over all {numbers.count(total)} permutations" if total else "exactly"
    if result.computation == "bounded":
        bounds = result.pvalue_bounds
        between = f"; the exact p is {numbers.enclosure(*bounds)}" if bounds and accuracy else ""
        return f"bounded, not exact: counted on rounded values{between}"
    if result.computation == "formula" or result.n_resamples is None:
        return ""
    error = result.simulation_error
    off = f"; p has a simulation error of {numbers.number(error, 2)}" if error and accuracy else ""
    return f"from {result.n_resamples:,} random draws (seed {result.seed}){off}"


def in_words(name: str) -> str:
    words = name.replace("pvalue", "p-value").replace("chi_", "chi-").replace("_", " ")
    return apa.capitalised(words)


def basis_facts(first: Result | None, assumes: str) -> list[Fact]:
    return [("Computed", computation_text(first) if first else ""), ("Assumes", assumes)]


def scheme_text(result: Result) -> str:
    how = result.resampling
    return f"{how.scheme}; {how.validity}" if how and how.kind == "permutation" else ""


def null_text(result: Result) -> str:
    """To follow a line about many tests, unless they are two-sided and against 0."""
    null = numbers.number(result.null)
    if result.alternative != "two-sided":
        return f"; one-sided: {result.alternative} than {null}"
    return f"; against {null}" if result.null else ""
