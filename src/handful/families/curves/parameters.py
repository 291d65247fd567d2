"""Which parameters are free, fixed or shared, and the quantities that are reported from them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from handful.core.types import Floats, Integers
from handful.families.curves.shapes import CurveShape


@dataclass(frozen=True)
class Specification:
    shape: CurveShape
    fixed: Mapping[str, float] = field(default_factory=dict)
    shared: tuple[str, ...] = ()

    @property
    def free(self) -> tuple[str, ...]:
        return tuple(name for name in self.shape.names if name not in self.fixed)


class Quantity(NamedTuple):
    """`direction @ parameters + shift`; if it is `logged`, `sign` times the antilog of that."""

    parameter: str
    group: int | None
    of: str
    """Its group's label, or for a comparison, both: "b / a"."""
    direction: Floats
    shift: float = 0.0
    logged: bool = False
    sign: float = 1.0
    null: float | None = None
    """For a comparison of two groups, the value that means no difference."""

    @property
    def comparison(self) -> str:
        return "" if self.null is None else "ratio" if self.logged else "difference"

    @property
    def name(self) -> str:
        if self.comparison:
            return f"{self.parameter} {self.comparison}: {self.of}"
        return self.parameter if self.group is None else f"{self.of}: {self.parameter}"


@dataclass(frozen=True, eq=False)
class Parameters:
    """One vector holds the free parameters of every group, each in its slot."""

    specification: Specification
    groups: tuple[str, ...]
    """A single curve has one, with no name."""
    signs: Floats
    """For each group, the sign of the shape's `signed` parameter."""

    @property
    def shape(self) -> CurveShape:
        return self.specification.shape

    @cached_property
    def slots(self) -> dict[str, Integers]:
        """For each free parameter, each group's place in the vector."""
        slots, first, count = {}, 0, len(self.groups)
        for name in self.specification.free:
            apart = name not in self.specification.shared
            slots[name] = first + np.arange(count) * apart
            first += count if apart else 1
        return slots

    @cached_property
    def owners(self) -> list[str]:
        """The shape's parameter in each slot."""
        return [name for name, slots in self.slots.items() for _ in set(slots.tolist())]

    @cached_property
    def _held(self) -> dict[str, float]:
        fixed, logged = self.specification.fixed, self.shape.logged
        return {n: math.log(abs(v)) if n in logged else v for n, v in fixed.items()}

    def evaluate(self, x: Floats, groups: Integers, points: Floats) -> tuple[Floats, Floats]:
        """Fitted values, (points, rows), and their Jacobian."""
        single, rows = len(self.groups) == 1, np.arange(len(x))
        places = {n: slots if single else slots[groups] for n, slots in self.slots.items()}
        values = [
            points[:, places[name]] if name in places else np.float64(self._held[name])
            for name in self.shape.names
        ]
        fitted, slopes = self.shape.evaluate(x, self.signs[groups], values)
        jacobian = np.zeros((len(points), points.shape[1], len(x)))
        for name, slope in zip(self.shape.names, slopes, strict=True):
            if name in places and single:
                jacobian[:, places[name][0]] = slope
            elif name in places:
                jacobian[:, places[name], rows] = slope
        return fitted, jacobian.mT

    @cached_property
    def quantities(self) -> list[Quantity]:
        """Each group's comparisons with the first, then the parameters."""
        shape, own = self.shape, [q for name in self.slots for q in self._each_group(name)]
        if shape.halving and "rate" in self.slots:
            own += [
                rate._replace(
                    parameter=shape.halving,
                    direction=-rate.direction,
                    shift=math.log(math.log(2)),
                    sign=1.0,
                )
                for rate in self._each_group("rate")
            ]
        compared = []
        for name in shape.compared:
            each = [quantity for quantity in own if quantity.parameter == name]
            compared += [_compared(each[0], other) for other in each[1:]]
        return [*compared, *own]

    def _each_group(self, name: str) -> list[Quantity]:
        shape, axes = self.shape, np.eye(len(self.owners))
        apart = len(self.groups) > 1 and name not in self.specification.shared
        return [
            Quantity(
                name,
                group,
                self.groups[group or 0],
                axes[self.slots[name][group or 0]],
                logged=name in shape.logged,
                sign=float(self.signs[group or 0]) if name == shape.signed else 1.0,
            )
            for group in (range(len(self.groups)) if apart else [None])
        ]


def _compared(first: Quantity, other: Quantity) -> Quantity:
    return other._replace(
        of=f"{other.of} {'/' if other.logged else '-'} {first.of}",
        direction=other.direction - first.direction,
        shift=0.0,
        null=float(other.logged),
    )
