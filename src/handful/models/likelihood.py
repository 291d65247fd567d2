"""Profile, likelihood-ratio and Wald inference, for any fit that has a `maximum`."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import Counterpart, Inference, as_finding
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Booleans, Floats
from handful.data.modelling.matrix import Term
from handful.models.design import Estimator
from handful.models.fit import Contrasts
from handful.models.inference import JointTest, Smooth, WaldInference, confounded
from handful.models.kinds import Infer, ModelMethod
from handful.numerics.inference import critical_value, one_sided, t_pvalue
from handful.numerics.likelihood import Maximum, too_flat
from handful.numerics.profile import ProfileLikelihood
from handful.numerics.profile_function import FunctionProfile

_MAX_PROFILE_STEPS = 3e9


@dataclass(frozen=True, eq=False)
class LikelihoodInference(WaldInference):
    """Standard errors and bands are Wald's either way."""

    wald: bool = False

    @property
    def maximum(self) -> Maximum:
        maximum: Maximum = self.fit.maximum
        return maximum

    @property
    def profile(self) -> ProfileLikelihood:
        return ProfileLikelihood(self.maximum)

    @property
    def covariance(self) -> Floats:
        return self.maximum.covariance

    @property
    def df(self) -> float | None:
        return self.maximum.likelihood.df

    def symmetric(self) -> "LikelihoodInference":
        return replace(self, wald=True)

    def contrasts(self, contrasts: Contrasts, options: Options) -> list[Finding]:
        if self.wald or self.obstacle:
            return super().contrasts(contrasts, options)
        (directions, shifts), maximum = contrasts, self.maximum
        values, errors = contrasts.at(maximum.mle), maximum.errors(directions)
        if len(values) * maximum.likelihood.steps > _MAX_PROFILE_STEPS:
            raise HandfulError(
                f"Profiling {len(values):,} coefficients on {self.fit.design.frame.n:,} rows would "
                'take minutes. Give `method` as "wald", or use fewer terms.'
            )
        ends, squares = [None] * len(values), [None] * len(values)
        tested = None
        if options.null is not None:
            tested = self.profile.best_at(directions, options.null - shifts)
            if np.isinf(tested.deviances).any():
                raise too_flat()
            squares = maximum.statistic(tested.deviances).tolist()
        if (root := self._root(options)) is not None:
            ends = (self.profile.limits(directions, root, tested) + shifts[:, None]).tolist()
        found = zip(values.tolist(), errors.tolist(), ends, squares, strict=True)
        return [self._profiled(*answers, options) for answers in found]

    def smooth(self, function: Smooth, options: Options) -> Finding:
        if self.wald or self.obstacle:
            return super().smooth(function, options)
        maximum = self.maximum
        error = float(maximum.errors(function.gradient(maximum.mle)[None])[0])
        origin = maximum.mle * (~self.fit.slopes & self.fit.slopes.any())
        curve = FunctionProfile(self.profile, function.values, function.gradient, origin)
        ends, square = curve.infer(self._root(options), options.null)
        return self._profiled(curve.estimate, error, ends, square, options)

    def overall(self, options: Options) -> Finding | None:
        return self._test(self.fit.slopes, options) if self.fit.slopes.any() else None

    def term(self, term: Term, order: int, options: Options) -> Finding:
        """Within the model that holds only the term and those it is adjusted for."""
        others, tested = self.fit.design.frame.adjusted(term, order)
        if not tested.size:
            return confounded(term)
        smaller = self.fit.design.with_columns(np.hstack([others, tested]))
        if (free := int(np.sum(smaller.basis.kept < others.shape[1]))) == smaller.basis.rank:
            return confounded(term)
        within = replace(self, fit=smaller.fit)
        return within._test(within.fit.coordinates_from(free), options)

    def _test(self, held: Booleans, options: Options) -> Finding:
        if self.wald:
            return self.joint(np.eye(len(held))[:, held], options)
        statistic = self.maximum.likelihood_ratio(held)
        return JointTest.of(statistic, int(held.sum()), self.df).finding(options.alpha)

    def _root(self, options: Options) -> float | None:
        return None if options.tail is None else float(critical_value(self.df, options.tail))

    def _profiled(
        self,
        value: float,
        error: float,
        ends: list[float] | None,
        square: float | None,
        options: Options,
    ) -> Finding:
        low, high = one_sided(ends[0], ends[1], options.alternative) if ends else (None, None)
        if square is None or options.null is None:
            return as_finding(Inference(value, low, high), standard_error=error)
        root = math.copysign(math.sqrt(square), value - options.null)
        pvalue = t_pvalue(root, self.df, options.alternative)
        found = Inference(value, low, high, pvalue, root, self.df)
        if self.df is None and options.alternative == "two-sided":
            found = found._replace(statistic=square, df=1)
            return as_finding(found, "chi-squared", standard_error=error)
        # Only the signed root gives a one-sided p-value.
        return as_finding(found, "z" if self.df is None else "t", standard_error=error)


def likelihood_methods(
    model: str,
    penalized: Estimator,
    plain: Estimator,
    *,
    assumes: str,
    ml_needs: str = "",
    sources: tuple[str, ...],
    firth_sources: tuple[str, ...],
    infer: Infer = LikelihoodInference,
) -> tuple[ModelMethod, ModelMethod, ModelMethod]:
    """The methods "firth", "ml" and "wald", for a `model` such as "logistic regression"."""
    firth = ModelMethod(
        "firth",
        infer,
        estimator=penalized,
        title=f"Firth's {model} with profile likelihood",
        assumes=assumes,
        sources=firth_sources,
        counterpart=Counterpart("wald", "a large sample"),
    )
    ml = ModelMethod(
        "ml",
        infer,
        estimator=plain,
        title=f"Maximum-likelihood {model} with profile likelihood",
        assumes=assumes + (ml_needs and f", with {ml_needs} for every coefficient"),
        sources=sources,
        counterpart=Counterpart("firth", "a large sample"),
        aliases=("profile",),
    )
    wald = ModelMethod(
        "wald",
        partial(infer, wald=True),
        estimator=plain,
        title=f"Maximum-likelihood {model} with Wald errors",
        assumes=f"{assumes}, in a large sample",
        sources=(*sources, "Wald 1943"),
        counterpart=ml.counterpart,
    )
    return firth, ml, wald
