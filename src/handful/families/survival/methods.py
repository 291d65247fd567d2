"""Every method of `survival`. For each design and measure, the default comes first."""

from dataclasses import replace
from functools import partial

from handful.core.method import COUNTS, TESTS, Counterpart, Method
from handful.families.survival import beta_product, greenwood, log_rank, restricted_mean
from handful.families.survival.design import ONE, TWO, Lifetimes
from handful.families.survival.hazard_ratio import beside_test
from handful.families.survival.pairs import for_several

INDEPENDENT = "independent subjects, and censoring that is unrelated to their prospects"
MAX_PERMUTED_ROWS = 10_000
_LARGE = "a large sample"
_AT = TESTS | {"at"}


def _is_small(design: Lifetimes) -> bool:
    return design.n <= MAX_PERMUTED_ROWS


def _if_small(other: Counterpart, design: Lifetimes) -> Counterpart | None:
    """Permuting more rows would keep the answer waiting for its second opinion."""
    return other if _is_small(design) else None


def _untested(design: object, options: object) -> None:
    """One group has no value that means no effect."""


_PERMUTED = Method(
    name="permutation",
    measure="hazard-ratio",
    designs=(TWO, f"{TWO} in blocks"),
    title="log-rank permutation test",
    quantity="Hazard ratio",
    assumes=INDEPENDENT,
    sources=("Mantel 1966", "Neuhaus 1993"),
    run=partial(beside_test, log_rank.by_permutation),
    accepts=TESTS | COUNTS,
    ratio=True,
    default_for=_is_small,
    counterpart=Counterpart("chi-squared", _LARGE),
    aliases=("log-rank", "logrank"),
    procedure=("The statistic was standardised afresh for each permutation of the groups.",),
)
_CHI_SQUARED = replace(
    _PERMUTED,
    name="chi-squared",
    title="chi-squared log-rank test",
    assumes=f"{INDEPENDENT}, with many events",
    sources=("Mantel 1966",),
    run=partial(beside_test, log_rank.by_formula),
    accepts=TESTS,
    default_for=None,
    counterpart=partial(_if_small, Counterpart("permutation", _LARGE)),
    aliases=("mantel-cox", "survdiff"),
    procedure=(),
)

_SURVIVAL = Method(
    name="beta-product",
    measure="survival",
    designs=(ONE,),
    title="beta product confidence procedure",
    quantity="Survival",
    assumes=INDEPENDENT,
    sources=("Kaplan & Meier 1958", "Fay, Brittain & Proschan 2013"),
    run=beta_product.survival_at,
    accepts=_AT,
    default_null=_untested,
    counterpart=Counterpart("greenwood", _LARGE),
    aliases=("bpcp",),
)
_GREENWOOD = replace(
    _SURVIVAL,
    name="greenwood",
    title="Greenwood's formula",
    assumes=f"{INDEPENDENT}, in a large sample",
    sources=("Kaplan & Meier 1958", "Greenwood 1926"),
    run=greenwood.survival_at,
    counterpart=Counterpart("beta-product", _LARGE),
    aliases=("chi-squared",),
)
_MEDIAN = replace(
    _SURVIVAL, measure="median", quantity="Median", run=beta_product.median, accepts=TESTS
)
_Z = replace(
    _GREENWOOD,
    name="z",
    measure="restricted-mean",
    title="normal approximation",
    quantity="Restricted mean",
    sources=("Kaplan & Meier 1958",),
    run=restricted_mean.by_z,
    counterpart=Counterpart("t", _LARGE),
)
_T = replace(
    _Z,
    name="t",
    title="Student's t on the number of events",
    assumes=f"{INDEPENDENT}, with several events before the horizon",
    run=restricted_mean.by_t,
    counterpart=Counterpart("z", _LARGE),
    aliases=(),
    procedure=(
        "With m events before the horizon, the variance was multiplied by m / (m - 1), and t had "
        "m - 1 degrees of freedom.",
    ),
)
_ON_LOGS = ("The interval for survival was found on the log scale.",)
_ONE_GROUP = (
    _MEDIAN,
    replace(
        _GREENWOOD,
        measure="median",
        quantity="Median",
        sources=(*_GREENWOOD.sources, "Brookmeyer & Crowley 1982"),
        run=greenwood.median,
        accepts=frozenset(),
        procedure=_ON_LOGS,
    ),
    _SURVIVAL,
    replace(_GREENWOOD, procedure=_ON_LOGS),
    _T,
    _Z,
)


def _difference(one: Method, quantity: str) -> Method:
    return replace(one, designs=(TWO,), quantity=f"Difference in {quantity}", default_null=None)


_melded = partial(
    replace,
    title="melded beta product confidence procedure",
    sources=(*_SURVIVAL.sources, "Fay, Proschan & Brittain 2015"),
)
_BY_Z = _difference(_Z, "restricted means")
_DIFFERENCES = (
    _melded(
        _difference(_MEDIAN, "medians"),
        counterpart=partial(
            _if_small, Counterpart("permutation", "proportional hazards", "hazard-ratio")
        ),
    ),
    _melded(_difference(_SURVIVAL, "survival")),
    _difference(_GREENWOOD, "survival"),
    replace(
        _BY_Z,
        name="permutation",
        title="studentized permutation test",
        assumes=INDEPENDENT,
        sources=("Kaplan & Meier 1958", "Ditzhaus, Yu & Xu 2023"),
        run=restricted_mean.by_permutation,
        accepts=_AT | COUNTS,
        default_for=_is_small,
        counterpart=Counterpart("z", _LARGE),
        aliases=(),
    ),
    replace(_BY_Z, counterpart=partial(_if_small, Counterpart("permutation", _LARGE))),
)

METHODS = (
    *_ONE_GROUP,
    _PERMUTED,
    _CHI_SQUARED,
    *_DIFFERENCES,
    for_several(_PERMUTED, log_rank.by_permutation),
    for_several(_CHI_SQUARED, log_rank.by_formula),
    *map(for_several, _DIFFERENCES),
)
