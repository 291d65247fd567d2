"""The kinds of model that one verb offers, and the choice among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real
from typing import Any

from handful.core.errors import HandfulError
from handful.core.options import check_choice, check_number, either
from handful.core.question import Question
from handful.core.types import ColumnName
from handful.core.verb import spelled
from handful.data.modelling.frame import ModelFrame, model_frame
from handful.data.table import Data, as_table
from handful.models.design import Estimand
from handful.models.kinds import ModelKind, ModelMethod

_COLUMNS = (ColumnName | None, ColumnName | float | None)


@dataclass(frozen=True)
class Catalogue:
    kinds: Sequence[ModelKind]

    @property
    def methods(self) -> list[ModelMethod]:
        return [method for kind in self.kinds for method in kind.table]

    @cached_property
    def options(self) -> dict[str, Any]:
        return {name: own for kind in self.kinds for name, own in kind.own_options.items()}

    def read(
        self, name: object, formula: str, data: Data, own: Mapping[str, Any], **reading: Any
    ) -> tuple[ModelKind, ModelFrame]:
        """The kind of this name or the default, and the data as it takes them."""
        if unknown := [option for option in own if option not in self.options]:
            raise TypeError(f"got an unexpected keyword argument {unknown[0]!r}")
        given = {option: value for option, value in own.items() if value is not None}
        extra = {
            o: _column(o, given[o], self.options[o]) for o in given if self.options[o] in _COLUMNS
        }
        frame_of = partial(model_frame, formula, as_table(data), extra=extra, **reading)
        if name is None:
            kind = self._default(frame := frame_of(), given)
            self._check_options(kind, given)
            if kind.classes not in (None, bool(frame.response.levels)):
                frame = frame_of(classes=kind.classes)
        else:
            self._check_options(kind := self._named(name, given), given)
            if reading.get("control") is not None and not kind.design_matrix:
                raise HandfulError(f"`control` does not apply to {kind.design}. Leave it out.")
            frame = frame_of(
                classes=kind.classes,
                ranked=kind.ranked,
                incomplete=not kind.design_matrix,
                censored=kind.censored,
            )
        if frame.random and not kind.random_effects:
            raise HandfulError(
                f'Random terms such as "(1 | {frame.random[0].groups.name})" are not fitted in '
                f'{kind.design}, only for a numeric response with `model` as "mixed". Use that if '
                "the response is a measurement; otherwise keep one row or one summary for each "
                f'"{frame.random[0].groups.name}".'
            )
        return kind, frame

    def _named(self, name: object, given: Mapping[str, Any]) -> ModelKind:
        named = [kind for kind in self.kinds if spelled(name) in (kind.name, *kind.aliases)]
        if not named:
            check_choice("model", name, tuple(kind.name for kind in self.kinds))
        return min(named, key=lambda kind: len(set(given).difference(kind.own_options)))

    def _default(self, frame: ModelFrame, given: Mapping[str, Any]) -> ModelKind:
        """Of those that would serve, the first that takes the most of what was asked."""

        def unmet(kind: ModelKind) -> tuple[int, bool]:
            unused = set(given).difference(kind.own_options)
            return len(unused), kind.random_effects != bool(frame.random)

        present = {*given, "classes" if frame.response.levels else "numbers"}
        return min((kind for kind in self.kinds if kind.default_for in present), key=unmet)

    def _check_options(self, kind: ModelKind, given: Mapping[str, Any]) -> None:
        for option in given:
            takers = [k.name for k in self.kinds if option in k.own_options]
            if kind.name not in takers:
                raise HandfulError(
                    f"`{option}` applies only when `model` is {either(takers)}. Leave it out."
                )


def _column(option: str, value: object, annotation: object) -> str:
    """A column's name or an expression; or where the option allows it, one number for every row."""
    if isinstance(value, Real) and annotation == ColumnName | float | None:
        return f"{check_number(option, value, above=0):.15g}"
    if not isinstance(value, str):
        raise HandfulError(f"`{option}` must be the name of a column of `data`, not {value!r:.60}.")
    return value


def scenarios(question: Question[Estimand]) -> Mapping[str, Any]:
    """`Verb.scenarios`, by the model's kind."""
    kind: ModelKind = question.design.model.kind
    if kind.scenarios is None:
        raise HandfulError(f"An audit cannot imitate {kind.design}. Try `cross_check`.")
    return kind.scenarios(question)
