"""A model's queries as options, so that a command or a form can put them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.types import Bare, ColumnName, Level
from handful.data import typed
from handful.data.choosing.by_level import ByLevel
from handful.data.labels import find_level
from handful.data.table import Table, read_table
from handful.models.effects import variable_named
from handful.models.model import Model
from handful.models.predictions import new_rows
from handful.render import numbers


def ask_model(
    fit: "partial[Model | ByLevel]",
    *,
    anova: Annotated[str | None, Bare("2")] = None,
    effect: Sequence[ColumnName] = (),
    between: Sequence[Level] = (),
    at: Sequence[str] = (),
    means: Sequence[ColumnName] = (),
    compare: Sequence[ColumnName] = (),
    contrast: Sequence[str] = (),
    derive: Sequence[str] = (),
    invert: Sequence[str] = (),
    predict: Sequence[str] = (),
    band: str | None = None,
    simultaneous: bool = False,
) -> Model | ByLevel:
    """The fitted model, with the further answers as its `follow_ups`.

    Args:
        anova: Test each term; type 1, 2 or 3.
        effect: A variable whose average effect on the response is wanted.
        between: Two values or levels: the change that `effect` measures.
        at: Hold other variables here for `effect`, `means`, `compare` or `contrast`: dose=2.
        means: A factor whose estimated marginal means are wanted. If `by` names another of the
            formula, they are within each of its levels, as for `compare` and `contrast`.
        compare: A factor whose marginal means are compared. It takes `control` and `adjust`.
        contrast: A factor, then a weight for each of its levels: dose -1 0 1.
        derive: A function of the coefficients, such as "b1 / b2", or by name.
        invert: Readings of unknowns, whose x is wanted. Join replicates by commas: 0.41,0.44.
        predict: A file of new rows, or values: dose=1,2,4.
        band: For `predict`: "confidence" (the default), "prediction" or "bootstrap".
        simultaneous: One band that covers every new row at once.
    """
    _check_needed("effect", effect, between=between)
    _check_needed("effect", effect or means or compare or contrast, at=at)
    _check_needed("predict", predict, band=band, simultaneous=simultaneous)
    options = dict(fit.keywords)
    bands: dict[str, Any] = {"band": band or "confidence", "simultaneous": simultaneous}
    if band == "bootstrap" and "method" not in options and "n_resamples" in options:
        bands["n_resamples"] = options.pop("n_resamples")
    tested = {"null": options["null"]} if options.get("null") is not None else {}
    held = {name: _values(text) for name, text in _pairs(at, "at")} or None
    by = _within(fit.args, options) if means or compare or contrast else None
    adjust = options.pop("adjust", None) if compare and "by" not in options else None
    ends = [typed.literal(str(word)) for word in between] or None

    def with_answers(model: Model) -> Model:
        asked: dict[str, Any] = {"anova": model.anova(anova)} if anova else {}
        for variable in effect:
            key = "effect" if len(effect) == 1 else f"effect of {variable}"
            asked[key] = model.effect(variable, between=ends, at=held, **tested)
        if means:
            asked["means"] = model.means(list(means), by=by, at=held)
        if compare:
            control = _control(model, compare, options.get("control"))
            asked["compare"] = model.compare(
                list(compare), control=control, adjust=adjust, by=by, at=held, **tested
            )
        if contrast:
            name, *words = re.split("[=,]", ",".join(contrast))
            weights = [typed.literal(word) for word in words]
            asked["contrast"] = model.contrast(name, weights, by=by, at=held, **tested)
        for expression in derive:
            key = "derive" if len(derive) == 1 else f"derive {expression}"
            asked[key] = model.derive(expression, **tested)
        if invert:
            readings = [[*map(typed.literal, str(word).split(","))] for word in invert]
            asked["invert"] = model.invert(readings)
        if predict:
            asked["predict"] = _predictions(model, _new_rows(model, predict), **bands)
        return replace(model, follow_ups=asked) if asked else model

    found = fit.func(*fit.args, **options)
    return found.each(with_answers) if isinstance(found, ByLevel) else with_answers(found)


def _within(words: Sequence[Any], options: dict[str, Any]) -> list[str] | None:
    """Take `by` from the options if it names variables of the formula: they split no data."""
    by = options.get("by") or []
    names, formula = [by] if isinstance(by, str) else list(by), " ".join(map(str, words))
    if names and all(re.search(rf"(?<![\w.]){re.escape(n)}(?![\w.])", formula) for n in names):
        del options["by"]
        return names
    return None


def _control(model: Model, compared: Sequence[str], given: Any) -> str | None:
    """The baseline of the compared factor, if `control` chose it."""
    name = variable_named(model.frame, compared[0])
    factor = model.frame.terms.factors.get(name)
    if given is None or len(compared) > 1 or factor is None:
        return None
    if isinstance(given, Mapping):
        return factor.levels[0] if name in given else None
    for word in given if isinstance(given, list | tuple) else [given]:
        if (at := find_level(factor.levels, str(word).removeprefix(f"{name}="))) is not None:
            return factor.levels[at]
    return None


def _values(text: str) -> Any:
    values = [typed.literal(part) for part in text.split(",")]
    are_numbers = len(values) > 1 and not any(isinstance(value, str) for value in values)
    return values if are_numbers else typed.literal(text)


def _check_needed(name: str, value: object, **dependants: object) -> None:
    for dependant, given in dependants.items():
        if given and not value:
            raise HandfulError(f"`{dependant}` goes with `{name}`.")


def _pairs(words: Sequence[str], flag: str) -> list[list[str]]:
    if not all("=" in word for word in words):
        raise HandfulError(f"`{flag}` takes values by name, such as dose=2; got {' '.join(words)}.")
    return [word.rsplit("=", 1) for word in words]


def _new_rows(model: Model, words: Sequence[str]) -> Table:
    if len(words) == 1 and "=" not in words[0]:
        if typed.names_a_file(words[0]):
            return read_table(words[0])
        return new_rows(model.frame, typed.literal(words[0]))
    cells = {name: text.split(",") for name, text in _pairs(words, "predict")}
    return new_rows(model.frame, {n: c if len(c) > 1 else c[0] for n, c in cells.items()})


def _predictions(model: Model, new: Table, **options: Any) -> dict[str, Any]:
    """The new values beside their predictions, with the band's description and its notes."""
    frame = model.predict(new, **options)
    columns: dict[str, Any] = {}
    for name in model.frame.terms.sources:
        column = new.column(name)
        cells = column.numbers if column.kind == "number" else np.array(column.cells, dtype=object)
        taken = name in (*frame.columns, "band", "notes")
        columns[f"{name} (given)" if taken else name] = cells[frame.index].tolist()
    columns |= {str(name): cells.tolist() for name, cells in frame.items()}
    caption = "Predictions"
    if (level := frame.attrs.get("confidence_level")) is not None:
        caption += f", with a {numbers.percent(level)} {frame.attrs['band']}"
    return columns | {"band": caption, "notes": frame.attrs.get("notes", [])}
