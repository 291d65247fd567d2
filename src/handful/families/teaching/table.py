"""Critical values and tail areas."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

from handful.core.deferred import pd
from handful.core.errors import HandfulError
from handful.core.form import Ask, Form, Shape
from handful.core.options import check_choice, check_count, check_number, check_several
from handful.core.verb import Verb, spelled
from handful.families.teaching.distributions import DISTRIBUTIONS, Tabulated
from handful.render import numbers
from handful.render.blocks import Block, Grid

Row: TypeAlias = dict[str, float]

_MAX_DF = 1e10
_TAILS = (0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.025, 0.01, 0.005, 0.001, 0.0005, 0.0001)
_PAGE_TAILS = (0.1, 0.05, 0.025, 0.01, 0.005, 0.001)
_PAGE_ROWS = (*range(1, 31), 40, 50, 60, 80, 100)
_PAGE_COLUMNS = (1, 2, 3, 4, 5, 6, 8, 10, 20)
_OTHER_NAMES = {"z": "normal", "chi2": "chi-squared", "chi-square": "chi-squared"}
_TITLES = {"t": "Student's t", "normal": "Normal", "chi-squared": "Chi-squared", "f": "F"}
_AREAS = ("lower_tail", "upper_tail", "two_sided", "pvalue")


def table(
    distribution: str,
    *,
    df: float | Sequence[float] | None = None,
    value: float | Sequence[float] | None = None,
    tail: float | Sequence[float] | None = None,
    confidence_level: float | Sequence[float] | None = None,
    r_squared: float | Sequence[float] | None = None,
    n: int | None = None,
    terms: int | None = None,
) -> "pd.DataFrame":
    """Critical values and tail areas.

    With `value` or `r_squared` you get tail areas, and otherwise critical values. Without `df`
    you get a textbook's page: a row for each df and a column for each upper tail, or for F a
    column for each numerator df at one tail (0.05 unless you say).

    Examples:
        >>> table("t", df=9, confidence_level=0.95).round(4).to_dict("records")
        [{'df': 9, 'upper_tail': 0.025, 'two_sided': 0.05, 'critical_value': 2.2622}]

    Args:
        distribution: "t", "f", "chi-squared" or "normal".
        df: Degrees of freedom, one or several. F takes two: numerator, then denominator.
        value: A statistic, or several, whose tail areas you want.
        tail: The area above the critical value, or several.
        confidence_level: Another way to say `tail`: two-sided for t and the normal, and one-sided
            for F and chi-squared, as their tests are.
        r_squared: A regression's R-squared, to turn into F and its p-value. Needs `n` and `terms`,
            or `df`.
        n: The number of rows in the regression.
        terms: The number of its coefficients, not counting the intercept.
    """
    name = spelled(distribution) or distribution
    name = _OTHER_NAMES.get(name, name) if isinstance(name, str) else name
    check_choice("distribution", name, tuple(DISTRIBUTIONS))
    chosen = DISTRIBUTIONS[name]
    _at_most_one(value=value, r_squared=r_squared, tail=tail, confidence_level=confidence_level)
    if name != "f" and any(option is not None for option in (r_squared, n, terms)):
        raise HandfulError('`r_squared`, `n` and `terms` go with the distribution "f".')
    freedoms = _freedoms(name, _regression_df(df, n, terms))
    tails = _tails(chosen, tail, confidence_level)
    if value is None and r_squared is None:
        if not freedoms:
            return _page(name, tails)
        return pd.DataFrame([_critical(chosen, f, t) for f in freedoms for t in tails or _TAILS])
    if not freedoms:
        others = ", or `n` and `terms`" if name == "f" else ""
        raise HandfulError(f"Tail areas need `df`{others}.")
    if r_squared is not None:
        shares = check_several("r_squared", r_squared, check_number)
        return pd.DataFrame([_regression(freedoms[0], share) for share in shares])
    values = check_several("value", value, check_number)
    return pd.DataFrame([_areas(name, freedom, each) for freedom in freedoms for each in values])


def _at_most_one(**options: Any) -> None:
    given = [name for name, option in options.items() if option is not None]
    if len(given) > 1:
        raise HandfulError(f"Give `{given[0]}` or `{given[1]}`, not both.")


def _regression_df(df: Any, n: int | None, terms: int | None) -> Any:
    if n is None and terms is None:
        return df
    if n is None or terms is None or df is not None:
        raise HandfulError("Give both `n` and `terms`, or else `df`.")
    terms, n = check_count("terms", terms, 1, 10**9), check_count("n", n, 1, 10**9)
    if n < terms + 2:
        raise HandfulError(
            f"With `terms` of {terms:,} and an intercept, F needs an `n` of at least "
            f"{terms + 2:,}; got {n:,}."
        )
    return terms, n - terms - 1


def _freedoms(name: str, df: Any) -> list[Row]:
    """Each set of degrees of freedom that was asked for; the normal has one, which is empty."""
    if name == "normal" and df is not None:
        raise HandfulError('The normal distribution has no `df`. Leave it out, or use "t".')
    if df is None:
        return [{}] if name == "normal" else []
    numbers = check_several("df", df, _check_df)
    if name == "f" and len(numbers) != 2:
        raise HandfulError("F needs two numbers in `df`: the numerator's, then the denominator's.")
    if math.inf in {"t": [], "f": numbers[:1]}.get(name, numbers):
        raise HandfulError("`df` can be infinite only for t, or for the denominator of F.")
    return [{"df1": numbers[0], "df2": numbers[1]}] if name == "f" else [{"df": n} for n in numbers]


def _check_df(name: str, df: object) -> float:
    if isinstance(df, float) and df == math.inf:
        return df
    number = check_number(name, df)
    if not 0.1 <= number <= _MAX_DF:
        raise HandfulError(f"`df` must lie between 0.1 and {_MAX_DF:g}; got {number:g}.")
    return int(number) if number.is_integer() else number


def _tails(distribution: Tabulated, tail: Any, confidence_level: Any) -> list[float]:
    if tail is not None:
        return check_several("tail", tail, _check_area)
    if confidence_level is None:
        return []
    levels = check_several("confidence_level", confidence_level, _check_area)
    return [float(f"{1 - level:.12g}") / (1 + distribution.symmetric) for level in levels]


def _check_area(name: str, area: object) -> float:
    number = check_number(name, area)
    if not 1e-15 <= number < 1:
        raise HandfulError(f"`{name}` must be at least 1e-15 and below 1; got {number:g}.")
    return number


def _critical(distribution: Tabulated, freedom: Row, tail: float) -> Row:
    row = freedom | {"upper_tail": tail}
    if distribution.symmetric:
        row["two_sided"] = 2 * min(tail, 1 - tail)
    return row | {"critical_value": distribution.critical(tail, **freedom)}


def _areas(name: str, freedom: Row, value: float) -> Row:
    distribution = DISTRIBUTIONS[name]
    if value < 0 and not distribution.symmetric:
        raise HandfulError(f'A `value` of "{name}" cannot be negative; got {value:g}.')
    # A tail that underflows is still not zero.
    below, above = (max(float(a), math.ulp(0.0)) for a in distribution.tails(value, **freedom))
    row = freedom | {"value": value, "lower_tail": below, "upper_tail": above}
    if distribution.symmetric:
        return row | {"two_sided": 2 * min(below, above)}
    return row if value else row | {"lower_tail": 0.0}


def _regression(freedom: Row, r_squared: float) -> Row:
    if not 0 <= r_squared < 1:
        raise HandfulError(
            f"`r_squared` must be at least 0 and below 1, where F is infinite; got {r_squared:g}."
        )
    df1, df2 = freedom.values()
    if df2 == math.inf:
        raise HandfulError("With `r_squared`, `df` must be finite.")
    f = (r_squared / df1) / ((1 - r_squared) / df2)
    pvalue = _areas("f", freedom, f)["upper_tail"]
    return {"r_squared": r_squared, **freedom, "f": f, "pvalue": pvalue}


def _page(name: str, tails: list[float]) -> "pd.DataFrame":
    critical = DISTRIBUTIONS[name].critical
    columns: dict[str, tuple[float, ...]]
    if name != "f":
        caption = "Critical values, by upper tail"
        columns = {f"{tail:g}": (tail,) for tail in tails or _PAGE_TAILS}
    elif len(tails) > 1:
        raise HandfulError("A page of F has one tail area. For several, give `df`.")
    else:
        [tail] = tails or [0.05]
        caption = f"Critical values with an upper tail of {tail:g}"
        columns = {f"df1={df1}": (tail, df1) for df1 in _PAGE_COLUMNS}
    rows = [[critical(*each, df) for each in columns.values()] for df in _PAGE_ROWS]
    page = pd.DataFrame(
        rows, pd.Index(_PAGE_ROWS, name="df2" if name == "f" else "df"), list(columns)
    )
    page.attrs["caption"] = caption
    return page


def _layout(frame: Any) -> list[Block]:
    """Each number is rounded on its own, since a column may run from 2 to 600."""
    caption = frame.attrs.get("caption", "")
    if frame.index.name is not None:
        frame = frame.reset_index()
    cells = [[_cell(name, value) for value in frame[name].tolist()] for name in frame]
    header = [name.replace("_", " ") for name in frame]
    return [Grid(header, list(zip(*cells, strict=True)), caption)]


def _cell(name: str, value: float) -> str:
    if name in _AREAS:
        return numbers.number(value) if 0 < value < 1e-4 else numbers.Shown(f"{value:.6g}", value)
    if name in ("df", "df1", "df2", "value", "r_squared"):
        return numbers.number(value, 12)
    return (
        numbers.fixed(value, 3) if 0.1 <= abs(value) < 1e6 or value == 0 else numbers.number(value)
    )


VERB = Verb(
    "table",
    frame_layout=_layout,
    examples=(
        "handful table t",
        "handful table t --df 9 --confidence-level 0.95",
        "handful table chi-squared --df 2 --value 7.3",
        "handful table f --df 2,6",
        "handful table f --r-squared 0.234 --n 9 --terms 2",
    ),
    form=Form(
        "Look up a critical value",
        (
            Shape(
                "A distribution",
                (Ask("Which distribution?", choices=_TITLES),),
                {"df": Ask("Degrees of freedom"), "value": Ask("Your statistic, for its p-value")},
            ),
        ),
    ),
)
