"""The linear mixed model and its table of methods."""

from functools import partial
from operator import attrgetter

from handful.core.method import Counterpart
from handful.core.registry import Lazy
from handful.families.regression.mixed.result import MixedModel
from handful.models.bootstrap import bootstrap_methods
from handful.models.kinds import QUERIES, ModelKind, ModelMethod
from handful.models.mixed.approximations import KenwardRoger, Satterthwaite
from handful.models.mixed.fit import fit_mixed
from handful.models.mixed.inference import infer_by
from handful.models.mixed.sandwich import Sandwich

_SCENARIOS = "handful.families.regression.mixed.scenarios"
_IN_BATCH = Lazy(f"{_SCENARIOS}:in_batch")
_REML = "Patterson & Thompson 1971"
_NORMAL = (
    "a mean that follows the formula, and normal random effects and errors that account for all "
    "correlation between rows"
)
_COVARIANCE = "rows correlated only as the random terms say"

_KENWARD_ROGER = ModelMethod(
    "kenward-roger",
    partial(infer_by, KenwardRoger),
    title="REML with Kenward-Roger tests",
    assumes=_NORMAL,
    sources=(_REML, "Kenward & Roger 1997"),
    aliases=("kr", "reml"),
    counterpart=Counterpart("cr2", _COVARIANCE),
    answers=QUERIES | {"prediction"},
    batch=partial(_IN_BATCH, KenwardRoger),
)
_SATTERTHWAITE = ModelMethod(
    "satterthwaite",
    partial(infer_by, Satterthwaite),
    title="REML with Satterthwaite's degrees of freedom",
    assumes=_NORMAL,
    sources=(_REML, "Satterthwaite 1946", "Fai & Cornelius 1996"),
    counterpart=Counterpart("cr2", _COVARIANCE),
    answers=QUERIES | {"prediction"},
    batch=partial(_IN_BATCH, Satterthwaite),
)
_CR2 = ModelMethod(
    "cr2",
    partial(infer_by, Sandwich),
    title="REML with cluster-robust CR2 errors",
    assumes="independent subjects, a mean that follows the formula, and no strong skew",
    sources=(_REML, "Bell & McCaffrey 2002", "Pustejovsky & Tipton 2018"),
    procedure=("The CR2 correction was applied to the rows as whitened by the fitted covariance.",),
    aliases=("cluster-robust",),
    counterpart=Counterpart("kenward-roger", _COVARIANCE),
    batch=partial(_IN_BATCH, Sandwich),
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
