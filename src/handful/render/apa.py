"""Statistics as the APA's manual writes them, marked for `prose.render`."""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import islice

from handful.core.result import Result
from handful.render import numbers
from handful.render.prose import maths

DIGITS = 3
MAX_LISTED = 8

_TEST_SYMBOLS = ("t", "z", "F", "U", "V", "H", "Q", "chi-squared")
_UNBRACKETED = {
    "rank-sum test (Wilcoxon, Mann-Whitney)": "Wilcoxon-Mann-Whitney rank-sum test",
    "variance (Greenhouse-Geisser)": "variance with the Greenhouse-Geisser correction",
    "Odds ratio (conditional)": "Conditional odds ratio",
}
_SURNAMES = ("Bayes", "Deming", "Wald")
# The noun that a title is about comes last, before any comma or preposition.
_HEAD_NOUN = re.compile(r"(\S+?)(?:,| (?:by|for|in|of|on|with|within) | \(|$)")
_MASS_NOUNS = ("analysis", "clustering", "deviations", "limits", "regression", "REML", "squares")


def value(number: float, digits: int = DIGITS) -> str:
    return maths(_finite(numbers.number(number, digits)))


def values(several: Sequence[float]) -> list[str]:
    """Rounded alike."""
    return [maths(text) for text in _alike(several)]


def given(number: float) -> str:
    """A number that the user chose, as it was typed."""
    return value(number, 12)


def percent(share: float) -> str:
    return maths(_percents([share])[0])


def level(share: float) -> str:
    return maths(numbers.percent(share))


def equals(symbol: str, number: float, digits: int = DIGITS) -> str:
    return maths(f" = {_finite(numbers.number(number, digits))}", symbol)


def beside(symbol: str, number: float, spread: float) -> str:
    """To the third digit of `spread`, so that means and SDs line up however large the means."""
    places = DIGITS - 1 - math.floor(math.log10(spread)) if spread > 0 else 99
    if places > 6 or abs(number) >= 1e15 or 0 < abs(number) < 10.0**-places:
        return equals(symbol, number, DIGITS if spread else 6)
    return maths(f" = {number + 0.0:.{max(places, 0)}f}", symbol)


def mean_with_spread(mean: float | None, sd: float | None, n: int, spread: float) -> str:
    """M, SD and SEM, each to the third digit of `spread`."""
    named = {"M": mean, "SD": sd, "SEM": None if sd is None else sd / math.sqrt(n)}
    return joined(*(beside(name, v, spread) for name, v in named.items() if v is not None))


def bounded(symbol: str, number: float) -> str:
    """A statistic that cannot pass 1 has no leading zero."""
    return maths(f" = {_fractions([number])[0]}", symbol)


def pvalue(number: float) -> str:
    """Never 0 or 1, and never rounded onto a conventional level that it is not at."""
    if number < 0.001 or number >= 0.9995:
        return maths(" < .001" if number < 0.001 else " > .999", "p")
    places = 3
    while places < 9 and abs(round(number, places) - number) > 1e-12:
        if round(number, places) not in (0.05, 0.01):
            break
        places += 1
    return maths(f" = {f'{number:.{places}f}'[1:]}", "p")


def estimate(
    number: float | None,
    interval: Sequence[float] | None,
    confidence: float | None,
    *,
    name: str = "",
    symbol: str = "",
    style: str = "plain",
    kind: str = "",
) -> str:
    """As in "name = 4.80, 95% CI [1.86, 7.74]". `style` may be "fraction" or "percent"."""
    write = {"plain": _alike, "fraction": _fractions, "percent": _percents}[style]
    texts = write([*(interval or ()), *([] if number is None else [number])])
    parts = []
    if number is not None:
        named = f"{name} = " if name else ""
        parts.append(maths(f" = {texts[-1]}", symbol) if symbol else named + maths(texts[-1]))
    if interval:
        opening, closing = "[("[math.isinf(interval[0])], "])"[math.isinf(interval[1])]
        ends = maths(f"{opening}{texts[0]}, {texts[1]}{closing}")
        parts.append(f"{kind}{level(confidence) + ' ' if confidence else ''}CI {ends}")
    return ", ".join(parts)


def estimate_of(result: Result, **how: str) -> str:
    return estimate(result.estimate, result.interval, result.confidence_level, **how)


def figures(result: Result, **how: str) -> str:
    """The estimate with its interval, and the test."""
    return joined(estimate_of(result, **how), test(result))


def named_figures(result: Result, **how: str) -> str:
    return joined(named_estimate(result, **how), test(result))


def size(n: int | None, symbol: str = "N") -> str:
    return equals(symbol, n) if n else ""


def named_estimate(result: Result, **how: str) -> str:
    return estimate_of(result, name=lowered(result.quantity or "estimate"), **how)


def statistic(result: Result) -> str:
    if result.statistic is None or result.statistic_name not in _TEST_SYMBOLS:
        return ""
    df = result.df
    freedom = ", ".join(_trimmed(d) for d in (df if isinstance(df, tuple) else [df]) if d)
    ranked = result.statistic_name in ("U", "V")
    shown = _trimmed(result.statistic) if ranked else f"{round(result.statistic, 2) + 0.0:.2f}"
    return maths(f"{f'({freedom})' if freedom else ''} = {_finite(shown)}", result.statistic_name)


def test(result: Result, exact: bool = True) -> str:
    """The statistic and its p-value, adjusted if it was."""
    if result.adjusted_pvalue is not None and result.adjustment != "none":
        return joined(statistic(result), f"adjusted {pvalue(result.adjusted_pvalue)}")
    if result.pvalue is None:
        return ""
    # Counting every case does not make a bootstrap or a permutation of residuals exact.
    exact = exact and result.computation == "exact"
    exact = exact and (result.resampling is None or result.resampling.exact)
    return joined(statistic(result), ("exact " if exact else "") + pvalue(result.pvalue))


def term_test(term: Result) -> str:
    """As an analysis of variance reports it: the test, and the share that the term explains."""
    share = term.effect_sizes.get("partial_eta_squared")
    return joined(test(term), "" if share is None else f"partial {bounded('eta_squared', share)}")


def hypothesis(result: Result, usual_null: float | None = None) -> str:
    """The sides of the test, and its null unless that goes without saying."""
    if result.pvalue is None or result.alternative is None:
        return ""
    if result.alternative != "two-sided":
        than = "" if result.null is None else f" than {given(result.null)}"
        return f"one-sided: {result.alternative}{than}"
    if result.null is None:
        return ""
    return "two-sided" if result.null == usual_null else f"two-sided, against {given(result.null)}"


def aside(result: Result, usual_null: float | None = None, n: str = "") -> str:
    """The bracket that ends a sentence: n, the method, and the sides of the test."""
    return bracket(n, lowered(result.method_title), hypothesis(result, usual_null))


def bracket(*parts: str) -> str:
    inside = "; ".join(filter(None, parts))
    return f" ({inside})" if inside else ""


def joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def series(items: Iterable[str], separator: str = ", ") -> str:
    *others, last = items
    return f"{separator.join(others)}{separator.strip(', ')} and {last}" if others else last


def lowered(title: str) -> str:
    """For the middle of a sentence. People's names keep their capitals."""
    for bracketed, plain in _UNBRACKETED.items():
        title = title.replace(bracketed, plain)
    common = re.match(r"[A-Z][a-z]+(-[a-z]+)?(?=[ ,]|$)", title)
    return title[0].lower() + title[1:] if common and common[0] not in _SURNAMES else title


def first_few(items: Iterable[str], total: int) -> str:
    """As many as a sentence can hold, and a count of the rest."""
    return "; ".join(islice(items, MAX_LISTED)) + and_more(total - MAX_LISTED)


def and_more(count: int) -> str:
    return f"; and {count:,} more" if count > 0 else ""


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def the(title: str) -> str:
    """With its article, unless it begins with an owner, or is about a mass noun."""
    title = lowered(title)
    owned, head = re.match(r"(\w+ and )?\w+'s?\b", title), _HEAD_NOUN.search(title)
    bare = owned or (head and head[1] in _MASS_NOUNS)
    return title if bare else f"the {title}"


def level_name(factor: str | None, label: str) -> str:
    """A label such as "2" or "yes" says nothing without its column."""
    vague = not re.search(r"[^\W\d]{2}", label) or label.lower() in ("yes", "no", "true", "false")
    return f"{factor} = {label}" if factor and vague else label


def _alike(values: Sequence[float]) -> list[str]:
    sizes = [abs(number) for number in values if number and math.isfinite(number)]
    if sizes and max(sizes) > 20 * min(sizes) and min(values) >= 0:  # as a ratio's limits can be
        texts = [numbers.number(number, DIGITS) for number in values]
    else:
        texts = numbers.alike(values, DIGITS)
    everyday = max(sizes, default=0) >= 1e-4
    return [_finite(_in_decimals(text) if everyday else text) for text in texts]


def _in_decimals(text: str) -> str:
    """A limit just past zero, beside numbers of everyday size, has no exponent."""
    return f"{Decimal(text):f}" if re.search(r"e-0[5-8]$", text) else text


def _fractions(values: Sequence[float]) -> list[str]:
    texts = _within([number if abs(number) >= 1e-4 else 0.0 for number in values], 1, 2)
    return [re.sub(r"^(-?)0\.", r"\1.", _finite(text)) for text in texts]


def _percents(values: Sequence[float]) -> list[str]:
    return [f"{text}%" for text in _within([100 * number for number in values], 100, 1)]


def _within(values: Sequence[float], limit: float, places: int) -> list[str]:
    """With more places for a value that would be rounded onto 0 or the limit."""
    texts = []
    for number in values:
        gap = min(abs(number), abs(limit - abs(number)))
        if 0 < abs(number) < 1e-4:
            texts.append(f"{number:.1e}")
        else:
            needed = -math.floor(math.log10(gap)) if 1e-12 * limit < gap < math.inf else 0
            texts.append(f"{number + 0.0:.{min(max(places, needed), 6)}f}")
    return texts


def _trimmed(number: float) -> str:
    return f"{number:.2f}".rstrip("0").rstrip(".")


def _finite(text: str) -> str:
    return text.replace("inf", "∞")
