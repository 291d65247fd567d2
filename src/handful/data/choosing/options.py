"""The options for reading and choosing rows, which one decorator gives to every verb."""

import inspect
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar, cast, get_args

from handful.core.errors import HandfulError
from handful.core.options import Options, check_choice, with_shared_help
from handful.core.parameters import add_keywords, keyword, keywords_of
from handful.core.types import ColumnName, Level, Missing
from handful.data.choosing.by_level import by_level
from handful.data.choosing.condition import rows_where
from handful.data.choosing.counts import one_row_per_case
from handful.data.choosing.ordering import in_stated_order
from handful.data.column import Column
from handful.data.expression import named_column, named_in
from handful.data.reading.options import READ_HELP, ReadOptions
from handful.data.table import Table, as_table, is_file
from handful.numerics.adjustment import FOR_ANY_PVALUES

Answer = TypeVar("Answer")

_OPTIONS: dict[str, tuple[Any, str]] = {
    "where": (str | None, "Keep the rows that meet a condition: \"dose > 0 and sex == 'F'\"."),
    "by": (ColumnName | Sequence[ColumnName] | None, "Give one answer for each level of a column."),
    "adjust": (
        str | None,
        'With `by`, how p-values allow for the number of levels: "holm" (the default), '
        '"bonferroni", "sidak", "holm-sidak", "fdr" or "none".',
    ),
    "order": (
        Sequence[Level] | Mapping[str, Sequence[Any]] | None,
        "The order of the groups, whose first is the baseline; or of an outcome's labels, lowest "
        "first.",
    ),
    "count": (ColumnName | None, "A column that says how many cases each row stands for."),
    "independent": (bool, "The rows are independent cases, whatever the other columns suggest."),
} | {name: (kind, READ_HELP[name]) for name, kind in ReadOptions.__annotations__.items()}


_MEANINGS = {name: meaning for name, (_, meaning) in _OPTIONS.items()}
_KEYWORDS = {name: keyword(name, kind) for name, (kind, _) in _OPTIONS.items()}


def with_data_options(
    *, without: Collection[str] = ()
) -> Callable[[Callable[..., Answer]], Callable[..., Answer]]:
    """Give a verb with `data` every option for reading and choosing rows, but those `without`.

    It also does the work of `with_shared_help`. When any of the options is given, the verb gets a
    `Table` as its `data`. An option that the verb has itself, such as `count`, stays its own.
    A verb that ends in `**shared`, to hand to `Options.checked`, also gets the options of that.
    """

    def decorate(verb: Callable[..., Answer]) -> Callable[..., Answer]:
        own = inspect.signature(verb)
        unwanted = {*own.parameters, *without, *(["adjust"] if "by" in without else [])}
        added = [name for name in _OPTIONS if name not in unwanted]
        forwards = inspect.Parameter("shared", inspect.Parameter.VAR_KEYWORD, annotation=Any)
        shared = keywords_of(Options.checked) if forwards in own.parameters.values() else {}
        shown = [each for name, each in (shared | _KEYWORDS).items() if name not in unwanted]
        taken = {*own.parameters, *(each.name for each in shown)}

        @wraps(verb)
        def choosing(*arguments: Any, **options: Any) -> Any:
            for name in options.keys() - taken if shared else ():
                raise TypeError(f"{verb.__name__}() got an unexpected keyword argument {name!r}")
            check_choice("missing", options.get("missing", "drop"), get_args(Missing))
            arguments, options = _with_data_named(arguments, options)
            given = {
                name: value
                for name in added
                if (value := options.pop(name, None)) is not None
                and (value is not False or name in READ_HELP)
            }
            if not given:
                return verb(*arguments, **options)
            return _run(verb, own, arguments, options, given)

        return with_shared_help(add_keywords(choosing, shown, _MEANINGS))

    return decorate


def forwarding_data_options(function: Callable[..., Answer]) -> Callable[..., Answer]:
    """Show the options on a function that hands its `**options` to a verb."""
    return add_keywords(function, (p for p in _KEYWORDS.values() if p.name != "adjust"), _MEANINGS)


def showing_reading_options(function: Callable[..., Answer]) -> Callable[..., Answer]:
    """Show the options for reading on a function that takes them as `**options`."""
    return add_keywords(function, (_KEYWORDS[name] for name in READ_HELP), _MEANINGS)


def reading_among(options: Mapping[str, Any]) -> ReadOptions:
    return cast(ReadOptions, {n: v for n, v in options.items() if n in ReadOptions.__annotations__})


def _run(
    verb: Callable[..., Any],
    own: inspect.Signature,
    arguments: tuple[Any, ...],
    options: dict[str, Any],
    given: dict[str, Any],
) -> Any:
    if "adjust" in given and "by" not in given:
        raise HandfulError(
            "`adjust` allows for the number of levels of `by`. Give both, or neither."
        )
    data, arguments = _data_among(own, arguments, options)
    if data is None:
        if needing := [name for name in given if name != "independent"]:
            raise HandfulError(f"`{needing[0]}` applies to a table, so it needs a file or `data`.")
        return verb(*arguments, **options)
    missing = options.get("missing", "drop")
    named = (options.get(name) for name in list(own.parameters)[:1])
    texts = [text for text in (*arguments, *named) if isinstance(text, str)]
    table = _chosen(data, given, texts, missing)
    if "by" not in given:
        return verb(*arguments, **options | {"data": table})
    names = given["by"] if isinstance(given["by"], list | tuple) and given["by"] else [given["by"]]
    by = list(dict.fromkeys(c.name for c in _outside_formula("by", names, table, texts)))
    adjust = given.get("adjust") or _adjustment_across(own, options)
    check_choice("adjust", adjust, tuple(FOR_ANY_PVALUES))
    return by_level(
        lambda rows: verb(*arguments, **options | {"data": rows}), table, by, adjust, missing
    )


def _with_data_named(
    arguments: tuple[Any, ...], options: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A table before or after words that name its columns is the `data`: `("y ~ g", frame)`."""
    if len(arguments) > 1 and options.get("data") is None:
        for table, words in ((arguments[-1], arguments[:-1]), (arguments[0], arguments[1:])):
            if all(isinstance(word, str) for word in words) and is_table(table):
                return words, options | {"data": table}
    return arguments, options


def _data_among(
    own: inspect.Signature, arguments: tuple[Any, ...], options: Mapping[str, Any]
) -> tuple[Any, tuple[Any, ...]]:
    """The data and the other positional arguments. A table may stand in place of a formula."""
    if options.get("data") is not None:
        return options["data"], arguments
    if own.parameters["data"].kind is not inspect.Parameter.KEYWORD_ONLY:
        place = list(own.parameters).index("data")
        if len(arguments) == place + 1:
            return arguments[place], arguments[:place]
    if len(arguments) == 1 and is_table(arguments[0]):
        return arguments[0], ()
    return None, arguments


def is_table(value: object) -> bool:
    is_path = isinstance(value, str) and os.path.isfile(value)
    return is_path or isinstance(value, Mapping | os.PathLike | Table) or hasattr(value, "columns")


def _chosen(data: Any, given: Mapping[str, Any], texts: Sequence[str], missing: Any) -> Table:
    reading = reading_among(given)
    if given.get("independent", True) is not True:
        raise HandfulError(f"`independent` is True or False, not {given['independent']!r:.60}.")
    table = replace(
        as_table(data, **reading),
        independent="independent" in given,
        source=None if is_file(data) or reading else data,
    )
    if "order" in given:
        by = [given["by"]] if isinstance(given.get("by"), str) else []
        table = in_stated_order(table, given["order"], [*texts, *by])
    if "where" in given:
        table = rows_where(table, given["where"], missing)
    if "count" in given:
        [counts] = _outside_formula("count", [given["count"]], table, texts)
        table = one_row_per_case(table, counts)
    return table


def _outside_formula(
    option: str, names: Sequence[object], table: Table, texts: Sequence[str]
) -> list[Column]:
    used = {name for text in texts for name in named_in(text, table)}
    return [named_column(option, name, table, used) for name in names]


def _adjustment_across(own: inspect.Signature, options: dict[str, Any]) -> str:
    """A verb's own `adjust` serves across the levels if it can; a rule such as Tukey's cannot."""
    asked = options.get("adjust")
    if not isinstance(asked, str) or asked not in FOR_ANY_PVALUES:
        return "holm"
    if own.parameters["adjust"].default is None:  # otherwise it has a use within each level too
        del options["adjust"]
    return asked
