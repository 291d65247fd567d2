"""A `Screening`: how many outcomes pass, and the strongest."""

from handful.data.exclusions import counted
from handful.families.screening.adjusting import RULES
from handful.families.screening.result import Screening
from handful.render import apa, procedure
from handful.render.prose import cite
from handful.render.result.wording import figures

_ERROR_RATES = {
    "fdr": ("false discovery rate", "the Benjamini-Hochberg procedure"),
    "none": ("per-outcome error rate", "testing each outcome alone"),
}


def _controlled(screening: Screening) -> tuple[str, str]:
    """Which error rate, and by what."""
    familywise = "familywise error rate", RULES[screening.adjust].title
    return _ERROR_RATES.get(screening.adjust, familywise)


def sentence(screening: Screening) -> str:
    strongest, design = screening.at(int(screening.ranking()[0])), screening.design
    groups = [
        f"{apa.level_name(design.factor or '', label)} ({apa.equals('n', size)})"
        for label, size in zip(design.labels, design.group_sizes, strict=True)
    ]
    how = f"among {apa.series(groups)}" if len(groups) > 2 else f"as {' minus '.join(groups)}"
    paired = " within pairs" if screening.paired else ""
    passing = len(screening.discoveries)
    found = figures(strongest)
    best = f"; the smallest {procedure.P} was for {strongest.title}: {found}" if found else ""
    return (
        f"Of {counted(len(screening), 'outcome')} compared {how}{paired}, "
        f"{f'{passing:,}' if passing else 'none'} {'were' if passing > 1 else 'was'} significant "
        f"at a {_controlled(screening)[0]} of "
        f"{apa.level(screening.alpha)}{best}{apa.aside(strongest, 0)}."
    )


def methods(screening: Screening) -> str:
    shared = screening.at(int(screening.ranking()[0]))
    rate, rule = _controlled(screening)
    own, adjusting = screening.whole.sources, RULES[screening.adjust].sources[:1]
    return procedure.paragraph(
        f"We compared {screening.title}{',' if screening.paired else ''} "
        f"using {apa.the(shared.method_title)}{cite(own)}.",
        *shared.procedure,
        procedure.assumptions(shared.assumes),
        procedure.sides(shared),
        procedure.computation(shared),
        f"The {rate} was controlled at {apa.level(screening.alpha)} by {rule}{cite(adjusting)}.",
        "Intervals are not adjusted for the number of outcomes." if shared.interval else "",
        procedure.left_out(shared.dropped),
    )
