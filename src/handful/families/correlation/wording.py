"""A correlation, in words."""

from handful.core.question import design_of
from handful.core.result import Result
from handful.families.correlation.design import Points
from handful.families.correlation.partial import AdjustedPoints
from handful.render import apa, claims
from handful.render.result import wording as generic

_SYMBOLS = {"pearson": "r", "spearman": "rho", "kendall": "tau"}


def sentence(result: Result) -> str:
    design = design_of(result, Points)
    pair = f"{design.y_name} and {design.x_name}"
    if isinstance(design, AdjustedPoints):
        pair += f", allowing for {apa.series(design.covariate_names)},"
    claim = f"in this sample, the correlation between {pair} was zero"
    if lean := claims.leaning(result):
        sign = "positive" if lean > 0 else "negative"
        claim = claims.hedged(result, f"the correlation between {pair} was {sign}")
    return claims.stated(result, claim, figures(result), apa.size(design.n, "n"))


def figures(result: Result) -> str:
    if (measure := result.measure or "") not in _SYMBOLS:
        return apa.named_figures(result)
    partial = " partial" if isinstance(design_of(result, Points), AdjustedPoints) else ""
    numbers = apa.figures(result, symbol=_SYMBOLS[measure], style="fraction")
    return f"{measure.title()}'s{partial} {numbers}"


def methods(result: Result) -> str:
    return generic.methods(
        result, f"estimated {apa.the(result.quantity or '')} between {result.title}"
    )
