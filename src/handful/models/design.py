"""A model's data before any fit, and the quantities about which questions are asked."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from handful.core.design import Columns, Exclusions
from handful.core.errors import HandfulError
from handful.core.options import Options
from handful.core.result import Finding
from handful.core.types import Floats, Integers
from handful.data.exclusions import counted
from handful.data.labels import Labels
from handful.data.modelling.frame import ModelFrame
from handful.data.modelling.response import Response
from handful.models.basis import Basis, orthonormalise

if TYPE_CHECKING:
    from handful.models.fit import Fit
    from handful.models.inference import ModelInference
    from handful.models.kinds import ModelKind

Estimator: TypeAlias = Callable[["ModelDesign"], "Fit"]
Judge: TypeAlias = Callable[["ModelInference", Options], Finding]


@dataclass(frozen=True, eq=False, repr=False)
class ModelDesign:
    """One response of a frame, to be fitted by one estimator."""

    kind: "ModelKind"
    frame: ModelFrame
    options: Any
    """As given to the verb, of the class that the kind declares."""
    estimator: Estimator
    response_index: int = 0
    subjects: Labels | None = None
    """The independent units, if they are not rows. One that is drawn twice becomes two."""
    columns: Floats | None = None
    """Replaces the frame's design matrix in the smaller models that test terms."""
    cache: dict[Any, Any] = field(default_factory=dict)
    """Costly work on these data, shared by every response and estimator."""

    @property
    def response(self) -> Response:
        return self.frame.responses[self.response_index]

    @cached_property
    def basis(self) -> Basis:
        frame = self.frame
        if self.columns is not None:
            return orthonormalise(self.columns, frame.terms.intercept)
        if "basis" not in self.cache:
            self.cache["basis"] = _checked_basis(frame)
        basis: Basis = self.cache["basis"]
        return basis

    @cached_property
    def fit(self) -> "Fit":
        return self.estimator(self)

    @property
    def n_units(self) -> int:
        return self.frame.n if self.subjects is None else len(self.subjects.levels)

    @property
    def unit(self) -> str:
        return "row" if self.subjects is None else "subject"

    def __getstate__(self) -> dict[str, Any]:
        """What other questions left in the cache should not weigh on a saved model."""
        return vars(self) | {"cache": {}}

    def by(self, estimator: Estimator | None) -> "ModelDesign":
        if estimator is None or estimator == self.estimator:
            return self
        key = estimator, self.response_index
        design: ModelDesign = self.cache.setdefault(key, replace(self, estimator=estimator))
        return design

    def with_columns(self, columns: Floats) -> Self:
        return replace(self, columns=columns, cache={})

    def take(self, units: Integers) -> Self:
        """These rows, or every row of these subjects. They may repeat."""
        if self.subjects is None:
            return replace(self, frame=self.frame.take(units), cache={})
        copies, rows = np.nonzero(units[:, None] == self.subjects.codes)
        order = np.argsort(rows, kind="stable")
        levels = tuple(self.subjects.levels[unit] for unit in units)
        subjects = replace(self.subjects, codes=copies[order], levels=levels)
        return replace(self, frame=self.frame.take(rows[order]), subjects=subjects, cache={})

    def unit_names(self) -> list[str]:
        if self.subjects is None:
            return [f"row {row}" for row in self.frame.rows.tolist()]
        return [f"{self.subjects.name} {level}" for level in self.subjects.levels]

    def key(self, name: str) -> str:
        """A row's name in a table that may hold several responses."""
        return f"{self.response.name}: {name}" if len(self.frame.responses) > 1 else name


def _checked_basis(frame: ModelFrame) -> Basis:
    width = len(frame.terms.names)
    if not width:
        raise HandfulError("The model has no coefficients. Add a term, or keep the intercept.")
    basis = orthonormalise(frame.matrix, frame.terms.intercept)
    if width > frame.n == basis.rank:
        raise HandfulError(
            f"The model has {width:,} coefficients and only {counted(frame.n, 'complete row')}, "
            "so the data cannot determine them. Use fewer terms, and leave out columns that only "
            "name the rows."
        )
    if not basis.rank:
        raise HandfulError("Every term of the model is zero in every row.")
    return basis


@dataclass(frozen=True, eq=False, repr=False)
class Estimand:
    """A term, effect or contrast of a model, as the `Design` of a question."""

    model: ModelDesign
    title: str = ""
    judge: Judge | None = None

    @property
    def kind(self) -> str:
        return self.model.kind.design

    @property
    def n(self) -> int:
        return self.model.n_units

    @property
    def exclusions(self) -> Exclusions:
        return self.model.frame.exclusions

    def find(self, inference: "ModelInference", options: Options) -> Finding:
        assert self.judge is not None
        return self.judge(inference, options)

    def direction(self, ratio: bool) -> str:
        return ""

    def overview(self) -> Columns:
        return {}

    def records(self) -> Columns:
        return self.model.frame.records()

    def leave_one_out(self) -> Iterator[tuple[str, Self]]:
        units = np.arange(self.model.n_units)
        for unit, name in enumerate(self.model.unit_names()):
            yield name, replace(self, model=self.model.take(np.delete(units, unit)))


@dataclass(frozen=True, eq=False, repr=False)
class Coefficient(Estimand):
    position: int = 0

    def find(self, inference: "ModelInference", options: Options) -> Finding:
        if self.position >= len(inference.fit.names):
            raise HandfulError("These data lack a class that this coefficient needs.")
        if not inference.fit.known[self.position]:
            raise HandfulError(f'The data do not determine "{inference.fit.names[self.position]}".')
        return inference.coefficients([self.position], options)[0]

    def with_response(self, values: Floats) -> Self:
        """The same coefficient, had the response been these numbers or class codes."""
        model = self.model
        frame = replace(model.frame, responses=(model.response._replace(values=values),))
        return replace(self, model=replace(model, frame=frame, response_index=0, cache={}))
