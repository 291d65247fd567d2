"""The linear mixed model and its table of methods."""

from functools import partial
from operator import attrgetter

from handful.core.method import Counterpart
from handful.core.registry import Lazy
from handful.families.regression.mixed.result import MixedModel
from handful.models.bootstrap import bootstrap_methods
from handful.models.kinds import QUERIES, ModelKind, ModelMethod
from handful.models.mixed.fit import fit_mixed
from handful.models.mixed.inference import by_cr2, by_kenward_roger, by_satterthwaite

_SCENARIOS = "handful.families.regression.mixed.scenarios"
_REML = "Patterson & Thompson 1971"
_NORMAL = (
    "a mean that follows the formula, and normal random effects and errors that account for all "
    "correlation between rows"
)
_COVARIANCE = "rows correlated only as the random terms say"


_KENWARD_ROGER = ModelMethod(
    "kenward-roger",
    by_kenward_roger,
    title="REML with Kenward-Roger tests",
    assumes=_NORMAL,
    sources=(_REML, "Kenward & Roger 1997"),
    aliases=("kr", "reml"),
    counterpart=Counterpart("cr2", _COVARIANCE),
    answers=QUERIES | {"prediction"},
    batch=partial(Lazy(f"{_SCENARIOS}:in_batch"), "kenward-roger"),
)
_SATTERTHWAITE = ModelMethod(
    "satterthwaite",
    by_satterthwaite,
    title="REML with Satterthwaite's degrees of freedom",
    assumes=_NORMAL,
    sources=(_REML, "Satterthwaite 1946", "Fai & Cornelius 1996"),
    counterpart=Counterpart("cr2", _COVARIANCE),
    answers=QUERIES | {"prediction"},
    batch=partial(Lazy(f"{_SCENARIOS}:in_batch"), "satterthwaite"),
)
_CR2 = ModelMethod(
    "cr2",
    by_cr2,
    title="REML with cluster-robust CR2 errors",
    assumes="independent subjects, a mean that follows the formula, and no strong skew",
    sources=(_REML, "Bell & McCaffrey 2002", "Pustejovsky & Tipton 2018"),
    procedure=("The CR2 correction was applied to the rows as whitened by the fitted covariance.",),
    aliases=("cluster-robust",),
    counterpart=Counterpart("kenward-roger", _COVARIANCE),
    batch=partial(Lazy(f"{_SCENARIOS}:in_batch"), "cr2"),
)
_BOOTSTRAPS = bootstrap_methods(Counterpart("kenward-roger", "normal errors"), units="subjects")

MIXED = ModelKind(
    name="mixed",
    design="a mixed model",
    methods=(_KENWARD_ROGER, _SATTERTHWAITE, _CR2, *_BOOTSTRAPS),
    estimator=fit_mixed,
    default_for="numbers",
    random_effects=True,
    subjects=attrgetter("subjects"),
    scenarios=Lazy(f"{_SCENARIOS}:scenarios"),
    result=MixedModel,
)
