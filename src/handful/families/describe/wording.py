"""A `Description`: each sample's centre and spread, or each category's share."""

from collections.abc import Sequence

from handful.families.describe.result import Description, Profile
from handful.render import apa, numbers, procedure
from handful.render.apa import MAX_LISTED
from handful.render.prose import cite, maths


def sentence(description: Description) -> str:
    factor = description.factor
    # Groups share their units, and so their decimals; columns do not.
    shared = max((p.sd or 0.0 for p in description.groups.values() if factor), default=0.0)
    parts = [
        f"for {apa.level_name(factor, name)}, {_profile(profile, shared)}"
        for name, profile in description.groups.items()
    ]
    parts += [
        f"for {apa.level_name(factor, group)}, {_shares(table.levels, counts)}"
        for table in description.tallies
        if table.kind == "categories"
        for group, counts in zip(table.groups, table.counts.tolist(), strict=True)
    ]
    listed = apa.first_few(parts, len(parts))
    if factor is None:
        return f"F{listed[1:]}."
    return f"Summaries of {description.title} ({apa.size(description.n)}) were: {listed}."


def _profile(profile: Profile, shared: float) -> str:
    spread = shared or profile.sd or 0.0
    low, high = numbers.alike([profile.lower_quartile, profile.upper_quartile], apa.DIGITS)
    return apa.joined(
        apa.mean_with_spread(profile.mean, profile.sd, profile.n, spread),
        apa.beside("Mdn", profile.median, spread),
        f"IQR {maths(low)} to {maths(high)}",
        apa.equals("n", profile.n),
    )


def _shares(levels: Sequence[str], counts: Sequence[int]) -> str:
    total = sum(counts)
    shown = [
        f"{count:,} of {total:,} ({apa.percent(count / max(total, 1))}) "
        f"{'was' if count == 1 else 'were'} {level}"
        for level, count in zip(levels[:MAX_LISTED], counts, strict=False)
    ]
    rest = ["the rest fell in other categories"] if len(levels) > MAX_LISTED else []
    return apa.series(shown + rest)


def methods(description: Description) -> str:
    profiles = description.groups.values()
    source = cite(["Shapiro & Wilk 1965"])
    tested = any(profile.shapiro_wilk is not None for profile in profiles)
    return procedure.paragraph(
        "Continuous variables are summarised as mean, SD and SEM, and as median and IQR."
        if profiles
        else "Categorical variables are summarised as counts and percentages.",
        f"Normality was assessed by the Shapiro-Wilk test{source}." if tested else "",
        procedure.left_out(description.dropped),
    )
