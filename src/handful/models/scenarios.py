"""Responses that are drawn afresh on a model's own predictors, for `audit`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from handful.core.types import Floats
from handful.models.design import Coefficient
from handful.resampling.populations import Source
from handful.resampling.reruns import Arrays


class ResponseBatch(NamedTuple):
    """What a method's `batch` is given: the coefficient as first asked, and many responses."""

    coefficient: Coefficient
    values: Floats


@dataclass(frozen=True)
class Responses:
    """A `DataGenerator`, once a subclass says how to `draw`."""

    coefficient: Coefficient

    @property
    def size(self) -> int:
        return self.coefficient.model.frame.n

    def design(self, arrays: Arrays) -> Coefficient | ResponseBatch:
        [values] = arrays
        if values.ndim > 1:
            return ResponseBatch(self.coefficient, values)
        return self.coefficient.with_response(values)


@dataclass(frozen=True)
class IndependentErrors(Responses):
    source: Source

    def draw(self, generator: np.random.Generator, count: int) -> Arrays:
        return (self.source.draw(generator, (count, self.size)),)
