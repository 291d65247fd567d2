"""Bootstrap inference for any model, by refitting it to resampled rows or whole subjects."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import SIMULATES, TESTS, Counterpart
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Floats, Integers
from handful.models.fit import Contrasts, Fit, Refits
from handful.models.inference import Band, ModelInference, Smooth, notes_of
from handful.models.kinds import QUERIES, ModelMethod
from handful.numerics.draws import chunks
from handful.numerics.work import run_pieces
from handful.resampling.bootstrap.findings import SOURCES, TITLES, Subject, bootstrap_finding
from handful.resampling.bootstrap.rows import resampled_rows, rows_without
from handful.resampling.bootstrap.rules import Draws, Expansion

_MAX_STEPS = 1e10
_MAX_CELLS = 40_000_000
_MAX_JACKKNIFED = 10_000
_CELLS_PER_PIECE = 200_000


@dataclass(frozen=True, eq=False)
class BootstrapInference(ModelInference):
    fit: Fit
    method: str
    better: str | None
    """The method to advise where the bootstrap is unreliable."""

    @property
    def n_resamples(self) -> int:
        return self.options.n_resamples or self.fit.n_resamples

    @cached_property
    def refits(self) -> Refits:
        fit, seed = self.fit, self.options.seed
        if (key := (seed, self.n_resamples)) not in fit.resamples:
            n, size = fit.design.frame.n, len(fit.parameters)
            most = int(min(_MAX_STEPS / fit.refit_steps, _MAX_CELLS / size**2))
            if self.n_resamples > most:
                raise HandfulError(
                    f"{self.n_resamples:,} refits of {size:,} coefficients to {n:,} rows would "
                    f"take too long. Lower `n_resamples` to {most:,}, or do not resample."
                )
            units = partial(resampled_rows, [fit.design.n_units], seed)
            fit.resamples[key] = self._refit(units, self.n_resamples)
        return fit.resamples[key]

    @property
    def covariance(self) -> Floats:
        fits = self.refits.parameters
        return np.atleast_2d(np.cov(fits[~np.isnan(fits[:, 0])].T))

    def contrasts(self, contrasts: Contrasts, options: Options) -> list[Finding]:
        return [self._finding(found, options) for found in self.contrast_draws(contrasts)]

    def smooth(self, function: Smooth, options: Options) -> Finding:
        return self._finding(self.draws(function.values), options)

    def derived(self, function: Callable[[Floats], float], options: Options) -> Finding:
        return self._finding(self.draws(lambda fits: np.array([*map(function, fits)])), options)

    def band(self, rows: Floats, options: Options, simultaneous: bool) -> Band:
        outputs = len(self.fit.outputs) or 1
        if len(rows) * outputs * self.n_resamples > _MAX_CELLS / 2:
            raise HandfulError(
                f"A bootstrap band for {len(rows):,} rows is too large. Ask for fewer rows, or "
                "lower `n_resamples`."
            )
        found: list[Draws | Finding]
        if self.fit.is_linear:
            found = list(self.contrast_draws(self.fit.contrasts(rows)))
        else:
            each = (partial(self._linked, row, at) for row in rows for at in range(outputs))
            found = [self.draws(values) for values in each]
        usable = [draws for draws in found if isinstance(draws, Draws)]
        if simultaneous and usable:
            options = replace(options, confidence_level=self._envelope_level(usable, options.alpha))
        findings = [self._finding(draws, options) for draws in found]
        ends = np.array([finding.interval or (-np.inf, np.inf) for finding in findings]).T
        low, high = ends.reshape(2, -1, outputs)
        return Band(low, high, notes_of(findings))

    def contrast_draws(self, contrasts: Contrasts) -> Iterator[Draws | Finding]:
        """A finding stands for a contrast that resampling cannot judge."""
        return map(self.draws_along, *contrasts)

    def draws_along(self, direction: Floats, shift: float) -> Draws:
        return self.draws(lambda parameters: parameters @ direction + shift)

    def draws(self, values: Callable[[Floats], Floats]) -> Draws:
        fit, n = self.fit, self.fit.design.n_units
        # Subjects may be far fewer than the coefficients that vary within them.
        used = 1 if fit.design.subjects else len(fit.parameters) // (len(fit.contrast_sets) or 1)
        return Draws(
            float(values(self.fit.parameters[None])[0]),
            values(self.refits.parameters),
            expansion=Expansion.of(n, used),
            jackknife=(lambda: [values(self._left_out)]) if n <= _MAX_JACKKNIFED else None,
        )

    def _linked(self, row: Floats, output: int, parameters: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return self.fit.link_values(row[None], parameters)[:, 0, output]

    @cached_property
    def _left_out(self) -> Floats:
        n = self.fit.design.n_units
        return self._refit(partial(rows_without, n), n).parameters

    def _refit(self, units: Callable[[range], Integers], count: int) -> Refits:
        fit = self.fit
        ranges = chunks(count, fit.design.frame.n * len(fit.parameters), _CELLS_PER_PIECE)
        pieces = run_pieces(
            lambda draws: fit.refit(units(draws)), ranges, "Refitting", threads=len(ranges) > 4
        )
        covariances = [piece.covariances for piece in pieces if piece.covariances is not None]
        return Refits(
            np.vstack([piece.parameters for piece in pieces]),
            np.vstack(covariances) if covariances else None,
            sum(piece.stand_ins for piece in pieces),
        )

    def _finding(self, draws: Draws | Finding, options: Options) -> Finding:
        if isinstance(draws, Finding):
            return draws
        subject = Subject("Estimate", self.fit.design.n_units, self.fit.design.unit, self.better)
        finding = bootstrap_finding(draws, self.method, options, subject)
        stand_ins = self.refits.stand_ins
        if stand_ins <= self.n_resamples * options.alpha / 10:
            return finding
        note = (
            f"In {stand_ins:,} of {self.n_resamples:,} resamples the classes are separated, and "
            'Firth\'s fit was used, so the interval may be too narrow. Prefer the method "firth".'
        )
        return replace(finding, notes=(*finding.notes, note))

    def _envelope_level(self, found: list[Draws], alpha: float) -> float:
        """The pointwise level that holds all but `alpha` of the resampled curves whole."""
        studentized = self.method in ("bootstrap", "bootstrap-t")
        defined = ~np.isnan(found[0].values)
        count = int(defined.sum())
        nearest = np.full(count, count)
        for draws in found:
            scores = draws.values[defined] - draws.estimate
            if studentized and draws.errors is not None:
                scores = scores / np.maximum(draws.errors[defined], 1e-100)
            ranks = np.argsort(np.argsort(scores))
            nearest = np.minimum(nearest, np.minimum(ranks + 1, count - ranks))
        rank = int(np.sort(nearest)[int(alpha * count)]) if count else 1
        return max(1 - alpha, 1 - 2 * (rank + 0.5) / (count + 1))


def bootstrap_methods(
    counterpart: Counterpart | None = None,
    *,
    units: str = "rows",
    studentized: type[BootstrapInference] | None = None,
) -> list[ModelMethod]:
    """The kinds of bootstrap. With a `studentized` inference, they test terms too."""
    infer, better = studentized or BootstrapInference, counterpart and counterpart.method
    answers = QUERIES - {"delta", *([] if studentized else ["anova"])} | {"bootstrap"}
    return [
        ModelMethod(
            name,
            partial(infer, method=name, better=better),
            title=f"{title[0].upper()}{title[1:]} of {units}",
            assumes=f"{units} that are an independent sample, large enough to stand for the "
            "population",
            sources=SOURCES[name],
            accepts=TESTS | SIMULATES,
            answers=answers - {"derive"} if name == "bootstrap-t" else answers,
            counterpart=counterpart,
            cross_checked=name == "bootstrap",
        )
        for name, title in TITLES.items()
        if studentized or name != "bootstrap-t"
    ]
