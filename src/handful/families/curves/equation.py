"""An equation of the user's own, evaluated and differentiated from its tree."""

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Floats
from handful.data.expression import FUNCTIONS, FreeParameter, applied, columns_in, parameters_in
from handful.data.formula import Node, Operation, spelling, walk
from handful.families.curves.shapes import CurveShape

Slopes: TypeAlias = dict[str, Any]

# Each takes the argument and the function's value.
_DERIVATIVES: dict[str, Callable[[Any, Any], Any]] = {
    "-": lambda u, f: -1.0,
    "i": lambda u, f: 1.0,
    "log": lambda u, f: 1 / u,
    "ln": lambda u, f: 1 / u,
    "log2": lambda u, f: 1 / (u * math.log(2)),
    "log10": lambda u, f: 1 / (u * math.log(10)),
    "log1p": lambda u, f: 1 / (1 + u),
    "exp": lambda u, f: f,
    "sqrt": lambda u, f: 0.5 / f,
    "abs": lambda u, f: np.sign(u),
    "sin": lambda u, f: np.cos(u),
    "cos": lambda u, f: -np.sin(u),
    "tan": lambda u, f: 1 + f * f,
    "asin": lambda u, f: (1 - u * u) ** -0.5,
    "acos": lambda u, f: -((1 - u * u) ** -0.5),
    "atan": lambda u, f: 1 / (1 + u * u),
    "arctan": lambda u, f: 1 / (1 + u * u),
    "sinh": lambda u, f: np.cosh(u),
    "cosh": lambda u, f: np.sinh(u),
    "tanh": lambda u, f: 1 - f * f,
    "logit": lambda u, f: 1 / (u * (1 - u)),
}
# Each takes both operands and the result, and gives the derivative in each operand.
_PARTIALS: dict[str, Callable[[Any, Any, Any], tuple[Any, Any]]] = {
    "+": lambda u, v, f: (1.0, 1.0),
    "-": lambda u, v, f: (1.0, -1.0),
    "*": lambda u, v, f: (v, u),
    "/": lambda u, v, f: (1 / v, -f / v),
    "%": lambda u, v, f: (1.0, -np.floor(u / v)),
    "^": lambda u, v, f: (v * u ** (v - 1), f * np.log(u)),
}


class Equation(CurveShape):
    name, title = "equation", "equation"

    def __init__(self, tree: Node, start: Mapping[str, float]) -> None:
        for node in walk(tree):
            if isinstance(node, Operation) and node.name not in (*FUNCTIONS, *_PARTIALS):
                raise HandfulError(f"An equation cannot use {node.text}. Make it a column.")
        self.tree, self.start, self.columns = tree, dict(start), columns_in(tree)
        self.equation = spelling(tree).replace("{", "{{").replace("}", "}}")
        written = parameters_in(tree)
        self.names = self.compared = tuple(dict.fromkeys([*start, *written]))
        self.linear = ()
        for name in written:
            if _degree(tree, {*self.linear, name}) == 1:
                self.linear += (name,)

    def evaluate(self, x: Floats, signs: Floats, values: list[Any]) -> tuple[Floats, list[Any]]:
        known = dict(zip((*self.columns, *self.names), (*x.T, *values), strict=True))
        with np.errstate(all="ignore"):
            fitted, slopes = _differentiate(self.tree, known)
        # As in (ec50 / 0)^slope, a term that is infinite or zero whatever the parameters.
        return fitted, [np.where(np.isnan(slopes[n]), 0.0, slopes[n]) for n in self.names]


def _differentiate(node: Node, known: Mapping[str, Any]) -> tuple[Any, Slopes]:
    """A node's value, and its derivative in each parameter that it holds."""
    if isinstance(node, str):
        return known[node], {node: 1.0} if isinstance(node, FreeParameter) else {}
    if isinstance(node, float):
        return np.float64(node), {}
    arguments, inner = zip(*(_differentiate(part, known) for part in node.arguments), strict=True)
    value = applied(node.name, list(arguments))
    slopes: Slopes = {}
    if any(inner):
        if len(arguments) == 1:
            outer: tuple[Any, ...] = (_DERIVATIVES[node.name](arguments[0], value),)
        else:
            outer = _PARTIALS[node.name](arguments[0], arguments[1], value)
        for factor, own in zip(outer, inner, strict=True):
            for name, slope in own.items():
                term = factor * slope
                slopes[name] = slopes[name] + term if name in slopes else term
    return value, slopes


def _degree(node: Node, names: set[str]) -> float:
    """As a polynomial in these parameters; infinite if it is none."""
    if not isinstance(node, Operation):
        return float(isinstance(node, FreeParameter) and node in names)
    degrees = [_degree(part, names) for part in node.arguments]
    if node.name in ("+", "-", "i"):
        return max(degrees)
    if node.name == "*" or (node.name == "/" and not degrees[1]):
        return sum(degrees)
    return math.inf if any(degrees) else 0.0
