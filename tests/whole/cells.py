"""Every verb, design, measure and method of the registry, with data for each route.

Each family's tests supply the data: `studies(samples)` in tests/families/NAME/studies.py.
"""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np

import handful as hf
from handful.core import registry
from handful.core.registry import commands

FAMILIES = sorted(
    path.parent.name for path in Path(__file__).parents[1].glob("families/*/studies.py")
)


class Study(NamedTuple):
    """One data set, as a table with the words that describe it and, where possible, as values."""

    table: dict
    words: tuple
    options: dict
    values: tuple | None = None
    value_options: dict | None = None
    may_disagree: tuple = ()
    """The methods, as "name" or "measure/name", whose interval does not invert their own test."""
    changes: dict | None = None
    """For a measure that needs other options: {measure: options}."""


class Cell(NamedTuple):
    verb: str
    design: str
    options: dict

    def __str__(self):
        return "/".join([self.verb, self.design, *self.options.values()]).replace(" ", "-")


class Samples:
    """The raw material of the studies: three samples of `n`, and tables of counts."""

    def __init__(self, n, draw, seed):
        self.n, self.ids, self.rng = n, np.arange(n), np.random.default_rng(seed)
        self.draw = draw or (lambda size: self.rng.gamma(9, 1, size).round(1))
        self.a, self.b, self.c = self.draw(n), self.draw(n) + 2, self.draw(n) + 1

    def long(self, *samples):
        """Values "y" in groups "g". The column "s" numbers each group's values alike."""
        return {
            "y": np.concatenate(samples),
            "g": np.repeat(list("abcdef")[: len(samples)], [len(sample) for sample in samples]),
            "s": np.concatenate([self.ids[: len(sample)] for sample in samples]),
        }

    def counts(self, *shape):
        """A table as columns "s", "g", "y" and "cases", and as an array."""
        size = np.prod(shape)
        cases = self.rng.multinomial(self.n * size // 2, self.rng.dirichlet([9] * size)) + 1
        s, g, y = np.indices((1, *shape)[-3:]).reshape(3, -1)
        return {"y": y, "g": g, "s": s, "cases": cases}, cases.reshape(shape)


def studies(n=6, draw=None, seed=0):
    """For each verb and design, a study with `n` rows in each group."""
    modules = (import_module(f"families.{name}.studies") for name in FAMILIES)
    return {
        key: study
        for module in modules
        for key, study in module.studies(Samples(n, draw, seed)).items()
    }


def all_cells():
    for verb in commands():
        taken = verb.signature.options
        for method in verb.methods:
            if method.measure != "function" and "fit" in getattr(method, "answers", ["fit"]):
                chosen = {"method": method.name} if "method" in taken else {}
                if "models" in taken:
                    chosen["models"] = method.name
                if "measure" in taken:
                    chosen["measure"] = method.measure
                yield from (Cell(verb.name, design, chosen) for design in method.designs)


def options_of(verb):
    return registry.verb(verb).signature.options.keys()


def options_for(cell, study):
    return study.options | (study.changes or {}).get(cell.options.get("measure"), {}) | cell.options


def by_formula(cell, study, **changes):
    options = options_for(cell, study) | changes
    return getattr(hf, cell.verb)(*study.words, data=study.table, **options)


def by_values(cell, study, **changes):
    own = options_for(cell, study) if study.value_options is None else study.value_options
    return getattr(hf, cell.verb)(*study.values, **own | cell.options | changes)


def answers_in(result):
    """The single results within any verb's result."""
    if isinstance(result, hf.Model):
        return list(result.coefficients.values())
    if isinstance(result, hf.Results):
        return list(result.values())
    return [result] if isinstance(result, hf.Result) else []
