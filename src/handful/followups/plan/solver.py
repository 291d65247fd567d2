"""From what the user knows to the unknown: the size, the power or the detectable effect."""

import math
from dataclasses import dataclass, replace

from handful.core.errors import HandfulError
from handful.core.options import check_count, check_number
from handful.followups.plan import search
from handful.followups.plan.result import Plan
from handful.render import numbers
from handful.resampling.planner import Planner

USUAL_POWER = 0.8


@dataclass(frozen=True)
class Solver:
    """A planner's n counts those who remain to be analysed; the user's counts those enrolled."""

    planner: Planner
    dropout: float | None

    @property
    def distance(self) -> float | None:
        effect = self.planner.study.effect
        return None if effect is None else effect - self.planner.null

    def solve(self, n: int | None, power: float | None, width: float | None) -> Plan:
        self.planner.question(self.planner.least)  # refuses an unknown method at once
        if width is not None:
            if n is not None or power is not None:
                raise HandfulError("`width` finds n by itself: leave out `n` and `power`.")
            return self._for_width(check_number("width", width, above=0))
        if power is not None and (self.distance is None) == (n is None):
            raise HandfulError(
                "With `power`, give either `effect` or `n`; the plan finds the other."
                if self.planner.study.margin is None
                else "With `margin`, give either `power` or `n`; the plan finds the other."
            )
        target = _target(power, self.planner.options.alpha)
        if n is None:
            return self._least() if self.distance is None else self._size(self.distance, target)
        n = self._checked(n)
        if self.distance is None:
            return self._detectable(n, target)
        return replace(self._plan(n, self.distance), solved_for="power")

    def power_at(self, n: int, effect: float) -> float:
        distance = check_number("effect", effect) - self.planner.null
        return self.planner.power(self._remaining(self._checked(n)), distance).value

    def _remaining(self, enrolled: int) -> int:
        return math.floor(round(enrolled * (1 - (self.dropout or 0.0)), 9))

    def _enrolled(self, remaining: int) -> int:
        return math.ceil(round(remaining / (1 - (self.dropout or 0.0)), 9))

    def _checked(self, n: int) -> int:
        return check_count("n", n, self._enrolled(self.planner.least), self.planner.most)

    def _least(self) -> Plan:
        if (least := self.planner.least_n()) is None:
            raise HandfulError(
                "Say what you know: `effect`, `n` or both, or `width`. With none of them, name an "
                "exact `method` for the least n at which it can reject."
            )
        note = (
            "This n rejects only on the most extreme data. Give `effect` for a size with fair "
            "power."
        )
        return replace(self._plan(self._enrolled(least), None), solved_for="least_n", notes=(note,))

    def _for_width(self, width: float) -> Plan:
        planner = self.planner
        if planner.options.alternative != "two-sided":
            raise HandfulError("A one-sided interval has no width. Leave out `alternative`.")
        if planner.width(search.FIRST_GUESS, self.distance) is None:
            raise HandfulError("`width` does not apply to this plan, which is for a test alone.")
        if (n := search.size_for_width(planner, self.distance, width)) is None:
            raise HandfulError(f"That `width` needs an n above {planner.most:,}, the limit.")
        return self._plan(self._enrolled(n), self.distance)

    def _detectable(self, n: int, target: float) -> Plan:
        planner = self.planner
        least = self._enrolled(planner.least_n() or 0)
        for sign in planner.sides if n >= least else ():
            if planner.study.largest_effect(sign) > 0 and (
                distance := search.effect_for_power(planner, self._remaining(n), target, sign)
            ):
                return replace(self._plan(n, distance), solved_for="effect")
        advice = f"It can reject from an `n` of {least:,}." if n < least else "Plan a larger `n`."
        raise HandfulError(
            f"With an `n` of {n:,}, no effect however large gives this test "
            f"{numbers.percent(target)} power. {advice}"
        )

    def _size(self, distance: float, target: float) -> Plan:
        planner = self.planner
        _check_attainable(planner, distance)
        if (n := search.size_for_power(planner, distance, target)) is None:
            raise HandfulError(f"That `effect` needs an n above {planner.most:,}, the limit.")
        found = self._plan(self._enrolled(n), distance)
        if (dip := search.first_dip(planner, n, distance, target)) is None:
            return found
        note = (
            f"Power does not rise steadily for counts: at n = {self._enrolled(dip):,} it is "
            f"{planner.power(dip, distance).value:.1%}. Check the size that you end up with."
        )
        return replace(found, notes=(*found.notes, note))

    def _plan(self, enrolled: int, distance: float | None) -> Plan:
        planner, study, n = self.planner, self.planner.study, self._remaining(enrolled)
        method, options, least = planner.question(n).method, planner.options, planner.least_n()
        least = None if least is None else self._enrolled(least)
        found = Plan(
            design=planner.request.design,
            solved_for="n",
            n=enrolled,
            sizes=study.sizes(enrolled),
            dropout=self.dropout,
            sizes_analysed=study.sizes(n),
            width=planner.width(n, distance) if options.alternative == "two-sided" else None,
            least_n=least,
            alternative=options.alternative,
            confidence_level=planner.level,
            measure=method.measure,
            method=method.name,
            method_title=study.method_title or method.title,
            notes=_notes(enrolled, least, study.pilot_df),
            study=study,
            power_at=self.power_at,
        )
        if distance is None:
            return found
        power = planner.power(n, distance)
        return replace(
            found,
            power=power.value,
            effect=distance + planner.null if study.effect is None else study.effect,
            computation=power.computation,
            simulation_error=power.error,
            n_resamples=power.samples,
            seed=None if power.samples is None else options.seed,
        )


def _target(power: float | None, alpha: float) -> float:
    target = USUAL_POWER if power is None else check_number("power", power)
    if not alpha < target <= 0.999999:
        raise HandfulError(
            f"`power` must lie between the test's level ({alpha:g}) and 1, as 0.8 does; "
            f"got {target:g}."
        )
    return target


def _check_attainable(planner: Planner, distance: float) -> None:
    side, margin = planner.options.alternative, planner.study.margin
    if margin is not None:
        if not margin.low < distance < margin.high:
            raise HandfulError("No n can show equivalence unless `effect` lies within `margin`.")
    elif distance == 0:
        raise HandfulError(
            "`effect` equals the null, so no n can detect it. Give one that differs."
        )
    elif side == ("less" if distance > 0 else "greater"):
        raise HandfulError(
            f'The `alternative` "{side}" points away from the `effect`, so no n has that power. '
            "Reverse one of them."
        )


def _notes(n: int, least: int | None, pilot_df: float | None) -> tuple[str, ...]:
    notes = []
    if least is not None and n < least:
        notes.append(f"This test cannot reject with n below {least:,}, whatever the data.")
    if pilot_df is not None and pilot_df < 10:
        notes.append(
            "So small a pilot says little about the SD, and the plan grows to allow for that. "
            "An SD from larger studies, given as `sd`, would be a firmer basis."
        )
    return tuple(notes)
