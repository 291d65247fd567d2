"""Tests of a shift: between two groups, within blocks or pairs, or of one sample from a value."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import count

import numpy as np

from handful.core.notes import floor_note
from handful.core.options import Options
from handful.core.result import Distribution, Finding, Interval
from handful.core.types import Floats, Integers
from handful.data.designs import Blocks, Groups, Pairs
from handful.data.exclusions import counted
from handful.exact.groups.layout import Layout
from handful.exact.two_groups.shift import ShiftTest
from handful.numerics.cost import Cost
from handful.numerics.draws import simulation_error
from handful.numerics.grid import IntegerGrid, on_grid
from handful.numerics.tails import SIDES, rejection_count
from handful.resampling.mirror import in_fixed_direction, mirrored
from handful.resampling.permutation.driver import Problem, permutation_test
from handful.resampling.permutation.inversion import Probe, Side, bracket, invert_test
from handful.resampling.permutation.scheme import Permutations, PermutationScheme
from handful.resampling.permutation.sums import GroupSum, ScoreTest, SignedSum, SumStatistic
from handful.resampling.permutation.wild import despite_wild_values

_FAR = Fraction(2**100)  # every null beyond this gives the same answer
_COUNTS_PER_END = 8
_FIRST_SHARE = 0.03  # of the budget, for a first grid that is often fine enough
_AIMED_WIDTH = 0.01  # of the bounds, as a share of p
_ROUNDING = 1e-12  # counts beyond 2**53 are summed as floats
_MAX_ROWS_FOR_TIE_NOTE = 200


class ShiftProblem(Problem):
    """A design's values as whole numbers, sorted so that the order of the rows changes no draw."""

    sums: SumStatistic

    def __init__(self, design: Groups, options: Options) -> None:
        self.design, self.options = design, options
        self.signed = isinstance(design, Pairs) or len(design.samples) == 1
        if self.signed:
            self.grid = _differences(design) if isinstance(design, Pairs) else _on_grid(design.x)
            self.sums = SignedSum(np.sort(self.grid.scaled), self.grid.slack)
        else:
            self.values, layout = _in_blocks(design)
            self.grid = _on_grid(self.values)
            self.sums = GroupSum(self.grid.scaled, self.grid.slack, layout)
        self.scheme = self.sums.scheme
        self.shift = None if options.null is None else self._shift_of(options.null)
        self.ends = 0 if options.confidence_level is None else len(SIDES[options.alternative])

    def value_of(self, shift: Fraction | float) -> float:
        """A shift on the grid, in the data's units."""
        if math.isinf(shift):
            return float(shift)
        return float(Fraction(shift) * self.grid.step + self.grid.origin * self.signed)

    def interval_of(self, ends: tuple[Fraction | float, Fraction | float]) -> Interval:
        return Interval(*map(self.value_of, ends))

    def steps(self) -> float:
        return len(self.sums.values)

    def smallest_pvalue(self) -> float:
        return self._floor(self.scheme, self.sums.symmetric)

    def null_scores(self) -> Integers | None:
        """What is summed under the null, if its ties can raise the smallest p-value."""
        return None

    def floor_note(self, smallest_pvalue: float, options: Options) -> tuple[str, ...]:
        if not self.signed and len(self.scheme.blocks) > 1:
            return floor_note(smallest_pvalue, options, "so few data")
        if smallest_pvalue <= options.alpha:
            return () if self.signed else self._tie_note()
        sized = PermutationScheme.of_pairs if self.signed else _equal_groups
        enough = next(n for n in count(1) if self._floor(sized(n), True) <= options.alpha)
        if not self.signed:
            n, m = sorted(self.scheme.blocks[0])
            subject, remedy = f"{n} and {m} values", f"{enough} in each group"
            return floor_note(smallest_pvalue, options, subject, remedy)
        subject = counted(len(self.scheme.blocks), self.design.noun)
        if len(self.scheme.blocks) < len(self.sums.values):
            subject += " that are not tied with the null"
        return floor_note(smallest_pvalue, options, subject, str(enough))

    def _floor(self, scheme: PermutationScheme, symmetric: bool) -> float:
        mirror_images = len(SIDES[self.options.alternative]) if symmetric else 1
        return min(1.0, mirror_images / scheme.size)

    def _tie_note(self) -> tuple[str, ...]:
        """Say so when the values, not the sizes, keep two groups from reaching the level."""
        if (scores := self.null_scores()) is None or len(scores) > _MAX_ROWS_FOR_TIE_NOTE:
            return ()
        ordered, size, tails = np.sort(scores), self.scheme.blocks[0][0], []
        for side in SIDES[self.options.alternative]:
            chosen = ordered[::-side][:size]
            tied, taken = (int(np.count_nonzero(part == chosen[-1])) for part in (ordered, chosen))
            distance = abs(len(scores) * int(chosen.sum()) - size * int(ordered.sum()))
            tails.append((distance, math.comb(tied, taken)))
        ways = sum(number for distance, number in tails if distance == max(tails)[0])
        subject = "so many tied values" if (np.diff(ordered) == 0).any() else self.subject
        return floor_note(min(1.0, ways / self.scheme.size), self.options, subject)

    def _shift_of(self, null: float) -> Fraction:
        steps = self.grid.position(null) if self.signed else self.grid.distance(null)
        steps = max(-_FAR, min(steps, _FAR))
        return Fraction(round(steps)) if self.grid.slack else steps


class MeanProblem(ShiftProblem):
    def __init__(self, design: Groups, options: Options) -> None:
        super().__init__(design, options)
        sums, shift = self.sums, self.shift
        self.range, self.counts = int(np.ptp(sums.values)), 1 + self.ends * _COUNTS_PER_END
        self.shifts = self.signed or bool(self.ends or shift)
        self.at_null: SumStatistic | None = None  # where one whole shift is all that is tested
        if shift is None or abs(shift) > 2 * self.range:
            return
        if shift.denominator == 1 and not self.ends:
            self.at_null = replace(sums, values=sums.values - int(shift) * sums.shifted)
        if self.signed:
            untied = np.count_nonzero(np.abs(sums.values - float(shift)) > sums.slack)
            self.scheme = PermutationScheme.of_pairs(int(untied))

    def cost(self) -> Cost:
        if self.at_null is not None:
            return self.at_null.sorted()[0].cost(1, False)
        return self.sums.cost(self.counts, self.shifts)

    def evaluate(self, permutations: Permutations) -> Finding:
        if self.at_null is None:
            return self._answer(self.sums.null(permutations, self.counts, self.shifts))
        pvalue = ScoreTest(permutations, self.options.alternative).pvalue(self.at_null)
        return self._finding(pvalue, None)

    def bounded(self, limit: Cost) -> Finding | None:
        near = self.shift is not None and abs(self.shift) <= 2 * self.range
        base = round(self.shift) if self.shift is not None and near else 0
        tested = self.shift
        if tested is None:  # the interval's accuracy is that of a p-value near its end
            tested = self.sums.estimate - Fraction(2 * self.sums.standard_error())
        share = _FIRST_SHARE
        while True:
            allowed, width = Cost(share * limit.seconds, limit.memory), math.inf
            if scale := self.sums.finest_scale(self.counts + 2, allowed):
                lower, null, upper = self.sums.rounded_nulls(base, self.counts + 2, scale)
                low, high = (b.pvalue(tested, self.options.alternative) for b in (lower, upper))
                width = (high - low) / high
            if width <= _AIMED_WIDTH or share == 1:
                break
            share = min(1, 1.5 * share * width / _AIMED_WIDTH)  # width falls as the cost rises
        if not scale:
            return None
        # Wider bounds will do where a simulation would be vaguer still.
        error = simulation_error(high, self.default_resamples())
        if high - low > max(_AIMED_WIDTH * high, 2 * error):
            return None
        bounds = Interval(low * (1 - _ROUNDING), min(1.0, high * (1 + _ROUNDING)))
        return replace(self._answer(null), pvalue_bounds=None if self.shift is None else bounds)

    def _answer(self, null: ShiftTest) -> Finding:
        def pvalue(shift: Fraction | float) -> float:
            return null.pvalue(Fraction(shift), self.options.alternative)

        interval = None
        if self.ends:
            # An end is a ratio of sums, and its divisor may be as small as 1 / n.
            span = 4.0 * (self.range + null.tolerance + 1) * len(self.sums.values) ** 2
            search = partial(_find_jump, null, self.sums.standard_error())
            ends = invert_test(pvalue, search, self.options, [span], float(null.estimate))
            interval = self.interval_of(ends)
        return self._finding(None if self.shift is None else pvalue(self.shift), interval)

    def _finding(self, pvalue: float | None, interval: Interval | None) -> Finding:
        return Finding(
            estimate=self._estimate(),
            interval=interval,
            pvalue=pvalue,
            smallest_pvalue=self.smallest_pvalue(),
            draws=None if self.shift is None else partial(self._distribution, self.shift),
        )

    def null_scores(self) -> Integers | None:
        return self.sums.values if self.shift == 0 else None

    def _estimate(self) -> float:
        design = self.design
        if not self.grid.slack or isinstance(design, Blocks):
            return self.value_of(self.sums.estimate)
        if len(design.samples) == 1:
            return math.fsum(design.x) / design.n
        x, y = (math.fsum(v - design.y.min()) / len(v) for v in (design.x, design.y))
        return x - y

    def _distribution(self, shift: Fraction) -> Distribution:
        values, weights, exact = self.sums.null_estimates(shift, self.options.seed)
        values = self.value_of(shift) + float(self.grid.step) * values
        label = "Mean" if self.signed else "Difference in means"
        return Distribution(
            "null", values, self.value_of(self.sums.estimate), label, weights, exact
        )


@despite_wild_values
def mean_test(design: Groups, options: Options) -> Finding:
    """The permutation test of a difference in means, or the sign-flip test of one mean."""
    return mirrored_test(MeanProblem, design, options)


def mirrored_test(
    problem: Callable[[Groups, Options], Problem],
    design: Groups,
    options: Options,
    ratio: bool = False,
) -> Finding:
    """Test two groups in a fixed direction, with the smaller first."""
    fixed, options = in_fixed_direction(design, options, ratio)
    found = permutation_test(problem(fixed, options), options)
    return found if fixed is design else mirrored(found, ratio)


def _find_jump(null: ShiftTest, error: float, side: Side, rejected: float, kept: float) -> Fraction:
    """Close in until few permutations change sides in between, and then list those."""
    total, two_sided = null.arrangements.total, side.options.alternative == "two-sided"
    target = rejection_count(side.options.alpha, total)

    def enough(low: Probe, high: Probe) -> bool:
        width, between = high.at - low.at, high.extreme - low.extreme
        return width * null.weight <= 1 or null.arrangements.can_list(between, width)

    overshoot = min(3000 + math.sqrt(total) / 50, target / 100)
    kept = math.nextafter(kept, math.inf)  # the jump may be at the estimate, which was rounded
    low, high = bracket(side, rejected, kept, total, error, enough, overshoot)
    return null.jump(side.inward, two_sided, low.at, high.at, target - low.extreme)


def _equal_groups(size: int) -> PermutationScheme:
    return PermutationScheme.of_groups(size, size)


def _in_blocks(design: Groups) -> tuple[Floats, Layout]:
    """The sorted values of the blocks that hold both groups, with the baseline as group 1."""
    if not isinstance(design, Blocks):
        x, y = np.sort(design.x), np.sort(design.y)
        return np.concatenate((x, y)), Layout.independent([len(x), len(y)])
    values, groups, blocks = design.two_of(*design.contrasts[0]).stacked()
    rows = np.lexsort((values, groups, blocks))
    rows = rows[np.isin(blocks[rows], np.intersect1d(design.blocks[0], design.blocks[1]))]
    return values[rows], Layout.blocked(groups[rows], blocks[rows])[0]


def _on_grid(values: Floats) -> IntegerGrid:
    return on_grid(values, bits=_bits(len(values)))


def _bits(n: int) -> int:
    """Leaves room for sums of shifted values."""
    return min(50, 58 - n.bit_length())


def _differences(design: Groups) -> IntegerGrid:
    """Subtracted on the grid, where 3.3 - 3.1 and 4.5 - 4.3 are the same."""
    both = on_grid(np.concatenate((design.x, design.y)), bits=_bits(design.n) - 1)
    scaled = both.scaled[: design.n] - both.scaled[design.n :]
    least = int(scaled.min())
    common = 1 if both.slack else int(np.gcd.reduce(scaled - least)) or 1
    return IntegerGrid(
        (scaled - least) // common, least * both.step, common * both.step, 2 * both.slack
    )
