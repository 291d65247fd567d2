"""How the response changes with one variable, averaged over the rows of the data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.core.method import TESTS
from handful.core.options import Options, check_number
from handful.core.result import Finding, Result
from handful.core.results import Results
from handful.core.types import Floats
from handful.data.expression import columns_in, evaluate, is_series, parse
from handful.data.formula import Operation
from handful.data.labels import level_position, listing
from handful.data.modelling.frame import ModelFrame
from handful.data.table import as_table
from handful.models.design import Coefficient
from handful.models.fit import Fit
from handful.models.inference import ModelInference, Smooth, antilog, with_effect_size
from handful.models.model import Settings
from handful.models.queries import ModelQueries, one_or_all
from handful.numerics.draws import chunks

_STEP = 1e-5
LOG_BASES = {"log": math.e, "ln": math.e, "log2": 2.0, "log10": 10.0}


class Change(NamedTuple):
    """The weighted sum, over rows, of the prediction at `after` minus that at `before`."""

    name: str
    direction: str
    before: Floats
    after: Floats
    weights: Floats


def effect(
    queries: ModelQueries, variable: str, between: Sequence[Any] | None, at: Settings, **given: Any
) -> Result | Results:
    """One for each response, level of a factor and class."""
    as_fitted = between is None and at is None and given in ({}, {"null": queries.options.null})
    if as_fitted and (slope := _slope(queries, variable)):
        return slope
    query, rows = queries.settle("effect", "effect", given, TESTS), {}
    for design, change in product(query.designs, _changes(query.frame, variable, between, at)):
        subject = f"effect of {variable} on {design.response.name}"
        way = change.direction + "".join(f", at {n} = {value}" for n, value in (at or {}).items())
        for output, label in enumerate(design.fit.outputs or [""]):
            judge = partial(_effect, variable, change, output)
            rows[design.key(f"{label}: {change.name}" if label else change.name)] = query.result(
                design, f"E{subject[1:]}", judge, direction=way, subject=f"the {subject}"
            )
    target = "each class's probability" if query.designs[0].fit.outputs else "the response"
    return one_or_all(rows, f"Average effect of {variable} on {target}: {query.method.title}")


def _slope(queries: ModelQueries, variable: str) -> Result | None:
    """A coefficient that is an effect as it stands, with the fit's own interval."""
    design, terms = queries.designs[0], queries.frame.terms
    plain = [name for term in terms.each for name in term.predictors]
    if "slope" not in queries.method.answers or variable not in design.fit.names:
        return None
    if variable not in plain or not len(plain) == len(terms.each) == len(terms.sources):
        return None
    title = f"Effect of {variable} on {design.response.name}"
    position = design.fit.names.index(variable)
    question = queries.question(Coefficient(design, title, position=position))
    return question.result(question.find(), direction=f"per unit of {variable}")


def _effect(
    variable: str, change: Change, output: int, inference: ModelInference, options: Options
) -> Finding:
    fit, row = inference.fit, (change.weights @ (change.after - change.before))[None]
    _check_determined(fit, row, change, variable)
    if fit.is_linear:
        finding = with_ratio(inference.contrasts(fit.contrasts(row), options)[0], fit)
    else:
        function = Smooth(*(partial(part, fit, change, output) for part in (_average, _gradient)))
        finding = inference.smooth(function, options)
    return replace(finding, quantity=f"Change in {fit.outcome(output)}")


def _changes(
    frame: ModelFrame, variable: str, between: Sequence[Any] | None, at: Settings
) -> list[Change]:
    name = variable_named(frame, variable)
    fixed = {n: setting_of(frame, n, value, "at") for n, value in by_variable(frame, at).items()}
    factor, share = frame.terms.factors.get(name), np.full(frame.n, 1 / frame.n)
    if name in fixed and (between is not None or factor):
        raise HandfulError(f'`at` cannot hold "{name}" fixed while it changes. Use `between`.')

    def change(label: str, direction: str, before: Any, after: Any, weights: Floats) -> Change:
        ends = (matrix_with(frame, fixed | {name: value}, frame.n) for value in (before, after))
        return Change(label, direction, next(ends), next(ends), weights)

    if between is not None:
        if isinstance(between, str) or np.ndim(between) != 1 or len(between) != 2:
            raise HandfulError(f"`between` takes two values, from and to; got {between!r:.60}.")
        before, after = (setting_of(frame, name, value, "between") for value in between)
        return [change(name, f"{name} from {between[0]} to {between[1]}", before, after, share)]
    if factor:
        first, *others = factor.levels
        if not others:
            raise HandfulError(f'"{name}" does not vary, so the data cannot show its effect.')
        return [
            change(f"{name}[{level}]", f"{name} from {first} to {level}", 0, code, share)
            for code, level in enumerate(others, 1)
        ]
    observed = observed_values(frame, name)
    if name not in fixed and np.isin(observed, (0, 1)).all():
        return [change(name, f"{name} from 0 to 1", 0.0, 1.0, share)]
    x = np.full(frame.n, fixed[name]) if name in fixed else observed
    spread, size = float(observed.std()) or 1.0, np.abs(x)
    # A step that is small beside the value stays inside the domain of a log or a root.
    steps = np.maximum(
        _STEP * np.where(size > 1e-6 * spread, size.clip(max=spread), spread), 1e-13 * size
    )
    below, above = x - steps, x + steps
    return [change(name, f"per unit of {name}", below, above, share / (above - below))]


def variable_named(frame: ModelFrame, variable: str) -> str:
    """A column that the model reads, or one of its expressions."""
    terms = frame.terms
    column = frame.table.find(variable)
    if column is not None and column.name in terms.sources:
        return column.name
    for name, number in terms.numbers.items():
        is_plain = number.component.role == "plain"
        if is_plain and name.replace(" ", "") == str(variable).replace(" ", ""):
            return name
    raise HandfulError(
        f'"{str(variable)[:60]}" is not a variable of the model, which uses '
        f"{listing(terms.sources) or 'none'}."
    )


def by_variable(frame: ModelFrame, at: Settings) -> dict[str, Any]:
    if at is not None and not isinstance(at, Mapping):
        raise HandfulError('`at` gives values by column, as in {"dose": 2}.')
    return {variable_named(frame, name): value for name, value in (at or {}).items()}


def setting_of(frame: ModelFrame, name: str, value: Any, option: str) -> float:
    if factor := frame.terms.factors.get(name):
        return level_position(factor.levels, value, option)
    return check_number(option, value)


def observed_values(frame: ModelFrame, name: str) -> Floats:
    for number in frame.terms.numbers.values():
        if name in (number.name, number.node):
            return frame.values[number.name]  # type: ignore[no-any-return]
    return frame.table.numbers(name)[frame.keep]


def matrix_with(frame: ModelFrame, settings: Mapping[str, Any], n: int) -> Floats:
    """The design matrix, were these variables to take these values: one, or one for each row."""
    values = dict(frame.values)
    for name, predictor in frame.terms.predictors.items():
        node = predictor.node
        if (key := node if isinstance(node, str) else name) in settings:
            values[name] = np.full(n, settings[key])
        elif changed := [source for source in columns_in(node) if source in settings]:
            if is_series(node) or changed[0] in frame.terms.factors:
                raise HandfulError(f'"{changed[0]}" cannot be varied within "{name}". Name that.')
            columns = {
                source: np.full(n, settings.get(source, observed_values(frame, source)))
                for source in columns_in(node)
            }
            try:
                values[name] = evaluate(node, as_table(columns).with_totals())
            except HandfulError:
                raise HandfulError(
                    f'"{name}" is undefined at or next to a value that is needed. '
                    "Give values at which it is defined, as `between` or `at`."
                ) from None
    return frame.terms.matrix(values, n)


def _check_determined(fit: Fit, row: Floats, change: Change, variable: str) -> None:
    rows = row if fit.is_linear else np.vstack([change.before, change.after])
    if not (fit.estimable(rows).all() and fit.estimable(row).all()):
        raise HandfulError(
            f'The effect of "{variable}" is confounded with other terms, or needs a combination '
            "of levels that was never observed. Drop a term, or fix the others with `at`."
        )
    if np.array_equal(change.before, change.after):
        raise HandfulError(f'In this model, that change in "{variable}" changes nothing.')


def _average(fit: Fit, change: Change, output: int, parameters: Floats) -> Floats:
    averages = []
    for some in chunks(len(parameters), len(change.weights)):
        with np.errstate(invalid="ignore"):  # a resample that has no fit is NaN
            after, before = (
                fit.link.inverse(fit.link_values(rows, parameters[some]))
                for rows in (change.after, change.before)
            )
        averages.append((after - before)[..., output] @ change.weights)
    return np.concatenate(averages)


def _gradient(fit: Fit, change: Change, output: int, parameters: Floats) -> Floats:
    rows = np.vstack([change.after, change.before])
    slopes = fit.link.slope(fit.link_values(rows, parameters[None])[0, :, output])
    weights = np.concatenate([change.weights, -change.weights]) * slopes
    return np.asarray(weights @ fit.link_gradient(rows, parameters, output))


def log_base(fit: Fit) -> float | None:
    """If the response is a logarithm, its base: a change then multiplies the original units."""
    node = parse(fit.design.response.name, fit.design.frame.table)
    return LOG_BASES.get(node.name) if isinstance(node, Operation) else None


def with_ratio(difference: Finding, fit: Fit) -> Finding:
    if difference.estimate is None:
        return difference
    if fit.ratio:
        return with_effect_size(difference, fit.ratio, antilog(difference))
    base = log_base(fit)
    return with_effect_size(difference, "ratio", antilog(difference, base)) if base else difference
