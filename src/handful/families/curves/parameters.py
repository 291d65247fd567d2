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

    name: str
    parameter: str
    """Its name without its group, or that of what it compares."""
    group: int | None
    direction: Floats
    shift: float = 0.0
    logged: bool = False
    sign: float = 1.0
    null: float | None = None
    """For a comparison of two groups, the value that means no difference."""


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
                    name=self._named(shape.halving, rate.group),
                    parameter=shape.halving,
                    direction=-rate.direction,
                    shift=math.log(math.log(2)),
                    sign=1.0,
                )
                for rate in self._each_group("rate")
            ]
        named, compared = {quantity.name: quantity for quantity in own}, []
        for name in shape.compared if len(self.groups) > 1 else ():
            each = [named.get(self._named(name, at)) for at in range(len(self.groups))]
            compared += [self._compared(each[0], q) for q in each[1:] if q and each[0]]
        return [*compared, *own]

    def _each_group(self, name: str) -> list[Quantity]:
        shape, axes = self.shape, np.eye(len(self.owners))
        apart = len(self.groups) > 1 and name not in self.specification.shared
        return [
            Quantity(
                self._named(name, group),
                name,
                group,
                axes[self.slots[name][group or 0]],
                logged=name in shape.logged,
                sign=float(self.signs[group or 0]) if name == shape.signed else 1.0,
            )
            for group in (range(len(self.groups)) if apart else [None])
        ]

    def _named(self, name: str, group: int | None) -> str:
        return name if group is None else f"{self.groups[group]}: {name}"

    def _compared(self, first: Quantity, other: Quantity) -> Quantity:
        word, symbol = ("ratio", "/") if other.logged else ("difference", "-")
        pair = f"{self.groups[other.group or 0]} {symbol} {self.groups[0]}"
        return other._replace(
            name=f"{other.parameter} {word}: {pair}",
            direction=other.direction - first.direction,
            shift=0.0,
            null=float(other.logged),
        )
