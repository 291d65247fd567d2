"""What the rank tests estimate."""

from functools import partial

from handful.core.result import QuantityName

_by_ranks = partial(QuantityName, estimator="Hodges-Lehmann", effect_size="superiority")

MEDIAN_SHIFT = _by_ranks("Median shift")
PSEUDOMEDIAN = _by_ranks("Pseudomedian")
PSEUDOMEDIAN_DIFFERENCE = _by_ranks("Pseudomedian difference")
