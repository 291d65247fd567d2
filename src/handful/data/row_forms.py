"""Arrays, dicts and frames, each able to rebuild itself from other rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import Any, Self

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Integers


@dataclass(frozen=True)
class RowForm(ABC):
    """A pick is, for each column, the rows to take: a line of them for each resample."""

    data: Any

    @property
    def length(self) -> int:
        return len(self.data)

    @property
    def axis(self) -> int:
        """Along which the rows run in what `stacked` gives."""
        return -1

    @abstractmethod
    def columns(self) -> dict[Any, Any]:
        """Each column as a NumPy array, by name."""

    def arrays(self) -> list[Any]:
        return list(self.columns().values())

    def take(self, rows: Integers) -> Self:
        """A copy of these rows."""
        [data] = self.separate([rows[None]] * len(self.columns()))
        return type(self)(data)

    def as_arrays(self) -> "RowForm":
        """The same data in NumPy's terms alone."""
        return DictForm(self.columns())

    def without(self, column: int) -> "RowForm | None":
        """The data less one column; None if columns are known only by position."""
        return None

    def stacked(self, pick: Sequence[Integers]) -> Any:
        """Every resample at once, as arrays with a leading axis."""
        columns = zip(self.columns().items(), pick, strict=True)
        return {name: values.take(rows) for (name, values), rows in columns}

    @abstractmethod
    def separate(self, pick: Sequence[Integers]) -> Iterable[Any]:
        """One resample after another, each in the form of the data."""


class ArrayForm(RowForm):
    """One column, or a matrix with a row for each case."""

    @property
    def axis(self) -> int:
        return -int(self.data.ndim)

    def columns(self) -> dict[Any, Any]:
        return {"values": self.data} if self.data.ndim == 1 else dict(enumerate(self.data.T))

    def as_arrays(self) -> RowForm:
        return self

    def stacked(self, pick: Sequence[Integers]) -> Any:
        if all(rows is pick[0] for rows in pick):
            return self.data.take(pick[0], axis=0)
        return np.stack(list(super().stacked(pick).values()), axis=-1)

    def separate(self, pick: Sequence[Integers]) -> Iterable[Any]:
        return list(self.stacked(pick))


class DictForm(RowForm):
    @property
    def length(self) -> int:
        return len(self.arrays()[0])

    def columns(self) -> dict[Any, Any]:
        return dict(self.data)

    def without(self, column: int) -> RowForm:
        gone = list(self.data)[column]
        return DictForm({name: values for name, values in self.data.items() if name != gone})

    def separate(self, pick: Sequence[Integers]) -> Iterable[Any]:
        names, lines = list(self.data), zip(*self.stacked(pick).values(), strict=True)
        return (dict(zip(names, line)) for line in lines)  # noqa: B905 (strict is slower)


class PandasForm(RowForm):
    def columns(self) -> dict[Any, Any]:
        return {name: _array(column) for name, column in self.data.items()}

    def without(self, column: int) -> RowForm:
        return PandasForm(self.data.drop(columns=self.data.columns[column]))

    def separate(self, pick: Sequence[Integers]) -> Iterable[Any]:
        # Slicing one long frame is several times quicker than building many short ones.
        columns = zip(self.data.items(), pick, strict=True)
        long = type(self.data)({name: c.array.take(rows.ravel()) for (name, c), rows in columns})
        return _slices(long, pick[0].shape)


class SeriesForm(RowForm):
    def columns(self) -> dict[Any, Any]:
        return {"values" if self.data.name is None else self.data.name: _array(self.data)}

    def as_arrays(self) -> RowForm:
        return ArrayForm(self.arrays()[0])

    def separate(self, pick: Sequence[Integers]) -> Iterable[Any]:
        return _slices(self.data.take(pick[0].ravel()), pick[0].shape)


class PolarsForm(RowForm):
    def columns(self) -> dict[Any, Any]:
        return {column.name: column.to_numpy() for column in self.data.get_columns()}

    def without(self, column: int) -> RowForm:
        return PolarsForm(self.data.drop(self.data.columns[column]))

    def separate(self, pick: Sequence[Integers]) -> Iterable[Any]:
        columns = zip(self.data.get_columns(), pick, strict=True)
        long = type(self.data)([column.gather(rows.ravel()) for column, rows in columns])
        return list(long.iter_slices(pick[0].shape[1]))


def form_of(data: Any) -> RowForm:
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    if isinstance(data, Mapping):
        return DictForm(_equal_columns({name: _array(cells) for name, cells in data.items()}))
    if hasattr(data, "get_columns"):
        return PolarsForm(data)
    if hasattr(data, "iloc") and data.ndim == 1:
        return SeriesForm(data)
    if hasattr(data, "iloc"):
        if not data.columns.is_unique or not len(data.columns):
            raise HandfulError("The frame needs columns, each with a name of its own.")
        named = [name for name in data.index.names if name is not None and name not in data]
        return PandasForm((data.reset_index(named) if named else data).reset_index(drop=True))
    array = _array(data)
    if array.ndim not in (1, 2) or 0 in array.shape[1:]:
        raise HandfulError(
            "`data` must be a file's path, a dict of columns, a frame, or an array with a row "
            f"for each case; got {data!r:.60}."
        )
    return ArrayForm(array)


def _equal_columns(columns: dict[Any, Any]) -> dict[Any, Any]:
    shapes = {values.shape for values in columns.values()}
    if len(shapes) != 1 or len(shapes.pop()) != 1:
        sizes = ", ".join(f'"{name}" has {columns[name].size}' for name in list(columns)[:8])
        raise HandfulError(f"Whole rows need columns of one length; {sizes or 'there are none'}.")
    return columns


def _array(cells: Any) -> Any:
    """As NumPy holds them, with NaN for a missing number."""
    if np.ma.isMaskedArray(cells):
        cells = cells.tolist()
    try:
        array = np.asarray(cells)
    except ValueError:
        raise HandfulError("Every row of `data` must have the same number of values.") from None
    if array.dtype.kind == "U" and not isinstance(cells, np.ndarray):
        mixed = np.asarray(cells, dtype=object)  # NumPy would turn NaN among labels into text
        return array if all(isinstance(cell, str) for cell in mixed.flat) else mixed
    if array.dtype.kind == "O" and all(c is None or isinstance(c, Real) for c in array.flat):
        return array.astype(np.float64)
    if array.dtype.kind == "O" and all(isinstance(c, str) and len(c) < 100 for c in array.flat):
        return array.astype(str)  # far quicker to copy and compare than objects
    return array


def _slices(long: Any, shape: tuple[int, ...]) -> Iterator[Any]:
    """Each resample of a long pandas object, with its rows numbered from 0."""
    long.index = np.tile(np.arange(shape[1]), shape[0])
    edges = range(0, shape[0] * shape[1] + 1, shape[1])
    return (long.iloc[first:last].copy(deep=False) for first, last in pairwise(edges))
