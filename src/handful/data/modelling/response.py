"""A model's response, read as numbers or as classes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from handful.core.errors import Cell, HandfulError, Remedy
from handful.core.types import Floats, Integers
from handful.data.column import Column
from handful.data.expression import Variable, column_name, marks_factor, variable
from handful.data.labels import Labels
from handful.data.modelling.predictors import with_plus_last
from handful.data.table import Table


class Response(NamedTuple):
    """Numbers, or each row's position among `levels`, the first of which is the baseline."""

    name: str
    values: Floats
    levels: tuple[str, ...] = ()

    @property
    def codes(self) -> Integers:
        return self.values.astype(np.int64)

    @property
    def cells(self) -> list[Any]:
        """As the user would write them."""
        if self.levels:
            return [self.levels[code] for code in self.codes.tolist()]
        return list(self.values.tolist())

    def take(self, rows: Integers) -> "Response":
        return self._replace(values=self.values[rows])


def read_outcome(
    text: str, table: Table, factors: Mapping[str, object], classes: bool | None
) -> Variable | Labels:
    if marks_factor(text, table):
        return table.labels(column_name(text, table))
    column = table.find(text)
    if column is None:
        if classes:
            raise HandfulError(f'The response must be a column of categories, not "{text}".')
        return variable(text, table)
    if classes or column.name in factors or (classes is None and column.kind == "label"):
        return _classes(table, column, stated=column.name in factors)
    found = variable(text, table)
    ones, zeros = found.values == 1, found.values == 0
    if classes is None and ones.any() and zeros.any() and (ones | zeros | found.absent).all():
        return Labels(found.name, np.where(found.absent, -1, ones), ("0", "1"))
    return found


def _classes(table: Table, column: Column, stated: bool) -> Labels:
    labels = table.labels(column.name)
    sizes = labels.sizes
    if not stated and column.kind == "number" and 2 * (sizes == 1).sum() > len(sizes) > 3:
        raise HandfulError(
            f'"{column.name}" has {len(sizes):,} different numbers in {sizes.sum():,} rows, as a '
            "measurement has. Use a model for numbers, or if they are classes, name the column in "
            "`categorical`.",
            cell=Cell(column=column.name),
            remedies=(Remedy("They are classes", {"categorical": column.name}),),
        )
    return with_plus_last(labels, column)


def response_of(found: Variable | Labels, success: object = None) -> Response:
    """With `success`, that level is set against all the others."""
    if isinstance(found, Variable):
        if success is not None:
            raise HandfulError(
                f'`success` needs a response of categories, and "{found.name}" is read as numbers. '
                'Leave it out, or set `model` to "logistic".'
            )
        return Response(found.name, found.values)
    if success is not None:
        chosen = found.position(success, "success")
        if len(found.levels) > 1:
            return Response(found.name, 1.0 * (found.codes == chosen), found.sides(chosen))
    return Response(found.name, found.codes.astype(np.float64), found.levels)
