"""From a formula and options to a curve's specification and its data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from handful.core.errors import Cell, HandfulError
from handful.core.options import check_choice, check_number, either
from handful.core.types import Missing
from handful.core.verb import spelled
from handful.data.exclusions import complete_rows
from handful.data.expression import (
    Variable,
    columns_in,
    compute,
    evaluate,
    named_labels,
    parameters_in,
    parse,
    split_formula,
    variable,
)
from handful.data.formula import Node, Operation
from handful.data.labels import Labels, control_position, listing
from handful.data.modelling.frame import ModelFrame
from handful.data.modelling.matrix import Terms
from handful.data.modelling.predictors import Factor, Numeric, Predictor
from handful.data.modelling.response import response_of
from handful.data.modelling.terms import Component
from handful.data.structure.rows import Study
from handful.data.table import Table
from handful.families.curves.equation import Equation
from handful.families.curves.parameters import Specification
from handful.families.curves.shapes import SHAPES, CurveShape


def _sides(formula: object, table: Table) -> tuple[str, str]:
    left, right = split_formula(formula, table) if isinstance(formula, str) else ("", None)
    if right is None:
        raise HandfulError(f'A curve needs a formula such as "y ~ dose"; got {formula!r:.60}.')
    return left, right


def specification_of(
    formula: str, table: Table, model: object, start: object, fixed: object, shared: object
) -> Specification:
    held, tree = _numbers("fixed", fixed), parse(_sides(formula, table)[1], table, free=True)
    if start is not None or (isinstance(tree, Operation) and parameters_in(tree) and not model):
        if model is not None:
            raise HandfulError("A built-in `model` needs no `start`. Leave out one of the two.")
        shape: CurveShape = _equation(tree, table, _numbers("start", start), held)
    else:
        name = spelled(model) if isinstance(model, str) else model
        check_choice("model", name := "dose-response" if model is None else name, tuple(SHAPES))
        shape = SHAPES[str(name)]
    held = dict(_fixed(shape, name, value) for name, value in held.items())
    if len(held) == len(shape.names):
        raise HandfulError("Every parameter is `fixed`, so there is nothing to fit.")
    words = [shared] if isinstance(shared, str) else [] if shared is None else shared
    if not isinstance(words, list | tuple | set):
        raise HandfulError(f'`shared` lists parameters, such as ["top"]; got {shared!r:.60}.')
    parts = (part.strip() for word in words for part in str(word).split(","))
    common = {_parameter(shape, "shared", part) for part in parts} - set(held)
    return Specification(shape, held, tuple(name for name in shape.names if name in common))


def _numbers(option: str, given: object) -> dict[str, float]:
    if given is not None and not isinstance(given, Mapping):
        raise HandfulError(f"`{option}` gives each parameter's value by name; got {given!r:.60}.")
    return {str(name): check_number(option, value) for name, value in (given or {}).items()}


def _equation(
    tree: Node, table: Table, start: dict[str, float], fixed: dict[str, float]
) -> CurveShape:
    names = parameters_in(tree)
    for name in start:
        if name not in names:
            is_column = table.find(name) is not None
            fault = "a column, so call it something else" if is_column else "not in the equation"
            raise HandfulError(f'`start` names "{name}", which is {fault}.')
    if not names:
        raise HandfulError("The equation has no parameter to fit. Leave out `start`.")
    if lacking := [name for name in names if name not in start | fixed]:
        raise HandfulError(
            f"`start` needs a value for {listing(lacking)}. A name that is not a column is a "
            f"parameter, and the columns are {listing(table.names)}."
        )
    if not columns_in(tree):
        raise HandfulError(f"The equation uses no column. They are {listing(table.names)}.")
    return Equation(tree, start)


def _parameter(shape: CurveShape, option: str, name: str) -> str:
    known = name if name in shape.names else name.lower().replace("-", "_")
    if known == shape.halving:
        return "rate"
    if known not in shape.names:
        raise HandfulError(f'`{option}` may name {either(shape.names)}; got "{name}".')
    return known


def _fixed(shape: CurveShape, given: str, value: float) -> tuple[str, float]:
    name = _parameter(shape, "fixed", given)
    if name in shape.logged and (value == 0 or (value < 0 and name != shape.signed)):
        raise HandfulError(f'`fixed` cannot hold "{given}" at {value:g}.')
    return name, float(np.log(2) / value) if name == "rate" != given.lower() else value


def curve_frame(
    formula: str,
    table: Table,
    shape: CurveShape,
    *,
    group: Any,
    control: object,
    unit: Any,
    weights: Any,
    missing: Missing,
) -> ModelFrame:
    """Its matrix has a column for each predictor, and then an indicator for each group."""
    left, right = _sides(formula, table)
    nodes: dict[str, Node]
    if isinstance(shape, Equation):
        nodes = {name: name for name in shape.columns}
    else:
        nodes = {right.strip("`"): _predictor(right, table)}
    response = variable(left, table)
    xs = [Variable(n, evaluate(x, table), sources=tuple(columns_in(x))) for n, x in nodes.items()]
    used = [name for x in xs for name in x.sources]
    groups = named_labels("group", group, table, used)
    units = named_labels("unit", unit, table, used)
    weighting = None if weights is None else _weights(weights, table, response, xs[0])
    study = Study(subjects=[unit], options=("unit", "count"), units_may_cross=True)
    variables = [response, *xs, groups, units, weighting]
    keep, exclusions = complete_rows(table, variables, missing, study)
    shape.check(xs[0].values[keep], xs[0].name)
    predictors: dict[str, Predictor] = {n: Numeric(Component(n, x)) for n, x in nodes.items()}
    values: dict[str, Any] = {x.name: x.values[keep] for x in xs}
    further: dict[str, Variable | Labels | None] = {"weights": weighting, "unit": units}
    extra = {option: response_of(found.take(keep)) for option, found in further.items() if found}
    if groups is not None:
        if len((groups := groups.take(keep)).levels) < 2:
            raise HandfulError(f'"{groups.name}" has one level, so there are no curves to compare.')
        groups = groups.with_first(control_position(groups.levels, control) or 0)
        predictors[groups.name] = Factor(groups.name, groups.levels)
        values[groups.name] = groups.codes
    terms = Terms(predictors, tuple((name,) for name in predictors), intercept=False)
    responses = (response_of(response.take(keep)),)
    return ModelFrame(formula.strip(), responses, terms, values, table, keep, exclusions, extra)


def _predictor(text: str, table: Table) -> Node:
    node = parse(text, table)
    if len(columns_in(node)) != 1 and not (isinstance(node, Operation) and node.name in "-/"):
        raise HandfulError(
            f'A built-in curve has one predictor, not "{text[:200]}". To compare curves, give '
            "`group`; for an equation of your own, give `start`."
        )
    return node


def _weights(text: object, table: Table, y: Variable, x: Variable) -> Variable:
    """A column, or arithmetic in which x and y may stand for the formula's two sides."""
    if not isinstance(text, str):
        raise HandfulError('`weights` is a column, or arithmetic such as "1 / y^2".')
    node, letters = parse(text, table, free=True), {"x": x.values, "y": y.values}
    for name in set(parameters_in(node)) - set(letters):
        table.column(name)  # says which columns there are
    columns = {name: evaluate(name, table) for name in columns_in(node)}
    with np.errstate(all="ignore"):
        values = compute(node, (letters | columns).__getitem__) * np.ones(len(table))
    found = Variable(text.strip(), values, sources=tuple(columns_in(node)) or y.sources)
    if (bad := (values <= 0) | np.isinf(values)).any():
        row = table.row_numbers[int(bad.argmax())]
        raise HandfulError(
            f"`weights` must be finite and above 0, and is {values[bad][0]:g} in row {row}.",
            cell=Cell(row, found.name),
        )
    return found
