"""An `Audit`: the range of the audited method's real error rates."""

from handful.followups.audit.result import Audit, Audited
from handful.render import apa, procedure


def sentence(audit: Audit) -> str:
    own = _own(audit)
    covered = [(row.score.coverage, row.population) for row in own]
    rejected = [(row.score.false_positive_rate, row.population) for row in own]
    rates = (
        _range(covered, "coverage", 1 - audit.alpha, worst=0),
        _range(rejected, "a false-positive rate", audit.alpha, worst=-1),
    )
    size = apa.bracket(apa.size(own[0].n))
    found = ", and ".join(filter(None, rates)) or "no answer"
    return f"On data of this design{size}, {apa.the(own[0].method_title)} had {found}."


def _range(found: list[tuple[float | None, str]], name: str, nominal: float, worst: int) -> str:
    rates = sorted((rate, population) for rate, population in found if rate is not None)
    if not rates:
        return ""
    ends = " to ".join(dict.fromkeys(apa.percent(rate) for rate, _ in (rates[0], rates[-1])))
    where = f"worst in the scenario '{rates[worst][1]}'" if len(rates) > 1 else ""
    return f"{name} of {ends}{apa.bracket(f'nominally {apa.level(nominal)}', where)}"


def methods(audit: Audit) -> str:
    own = _own(audit)
    populations = "; ".join(dict.fromkeys(row.population for row in own))
    drawn = [row for row in own if row.n_resamples]
    how = "by summing over every possible outcome"
    if drawn:
        least = min(row.n_resamples or 0 for row in drawn)
        how = f"from at least {least:,} simulated data sets each (seed {drawn[0].seed})"
        how = f"exactly or {how}" if len(drawn) < len(own) else how
    return procedure.paragraph(
        f"We found the error rates of {apa.the(own[0].method_title)} at the study's own sample "
        f"sizes, for several populations ({populations}), {how}."
    )


def _own(audit: Audit) -> list[Audited]:
    return [row for row in audit.rows if row.yours]
