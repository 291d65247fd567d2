"""From a verb's arguments to the design of its measurements."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from handful.core.design import Exclusions
from handful.core.errors import HandfulError
from handful.core.types import Missing
from handful.data.choosing.ordering import is_ordinal
from handful.data.column import Column
from handful.data.designs import (
    Groups,
    Measurements,
    Pairs,
    Replicates,
    Summaries,
    Summary,
    contrasts,
    summary_of,
)
from handful.data.exclusions import INDEPENDENT_ROWS, complete_rows
from handful.data.expression import named_labels, split_formula, tree_of, variable
from handful.data.formula import Operation
from handful.data.labels import control_position, level_position, listing
from handful.data.measuring import pairing
from handful.data.measuring.grouping import arrange, lost_groups, means_by
from handful.data.measuring.stack import Stack, index_labels, stack_columns, stack_formula
from handful.data.structure.codes import refuse_codes_as_samples, refuse_index_or_summary
from handful.data.structure.identifiers import has_id_name, is_id
from handful.data.structure.rows import Study
from handful.data.table import Data, Table, as_table, column_of


@dataclass(frozen=True, kw_only=True)
class Declared:
    """What the options of a comparison say about how the data were collected."""

    paired: bool = False
    pair: str | None = None
    block: str | None = None
    unit: str | None = None
    between: Sequence[str] = ()
    covariates: Sequence[str] = ()
    control: object = None
    missing: Missing = "drop"

    def __post_init__(self) -> None:
        if not isinstance(paired := self.paired, bool | np.bool_):
            raise HandfulError(
                f"`paired` is True or False, not {paired!r:.60}. An id goes in `pair`."
            )


def one_sample(
    x: Any, data: Data, missing: Missing, unit: str | None = None, study: Study = INDEPENDENT_ROWS
) -> Groups | Summaries:
    """Values, a `Summary`, or a column or expression of `data`."""
    if isinstance(x, str):
        return _from_column(x, as_table(data), missing, unit, study)
    if unit is not None:
        raise HandfulError("`unit` names a column, so it needs a column to estimate and `data`.")
    refuse_data(data)
    if isinstance(x, Summary):
        return Summaries(outcome="value", labels=("x",), summaries=(x,))
    [column] = _columns([x])
    return _from_column(column.name, Table.of(column), missing, None, None)


def _from_column(
    text: str, table: Table, missing: Missing, unit: str | None, study: Study | None
) -> Groups:
    if split_formula(text, table)[1] is not None:
        raise HandfulError(f'Name one column, not "{text[:200]}". For groups, use `compare`.')
    measured = variable(text, table)
    table = replace(table, row_numbers=table.row_numbers[: len(measured.values)])
    if units := named_labels("unit", unit, table):
        study = Study(subjects=[units.name], options=("count",))
    keep, exclusions = complete_rows(table, [measured, units], missing, study)
    name, values, cases = measured.name, measured.values[keep], table.cases(keep)
    design = Groups(
        outcome=name, labels=(name,), samples=(values,), cases=(cases,), exclusions=exclusions
    )
    if units is None:
        return design
    units = units.take(keep)
    return replace(
        design,
        samples=(means_by([units.codes], values)[1],),
        cases=(units.levels,),
        case_noun=units.name,
        replicates=Replicates(values, np.zeros_like(units.codes), units.codes),
    )


def comparison(samples: Sequence[Any], data: Data, declared: Declared) -> Groups | Summaries:
    """Two or more samples, given as values, summaries, columns of `data`, or a formula."""
    links = [name for name in ("pair", "block", "unit") if getattr(declared, name) is not None]
    if "block" in links and (declared.paired or "pair" in links):
        raise HandfulError("Give pairs or `block`, not both: each pair is already a block.")
    samples, data = table_among(samples, data)
    if any(isinstance(sample, str) for sample in samples) or (not samples and data is not None):
        padded = not (links or declared.paired) and declared.missing == "drop"
        return _from_table(stack_of(samples, as_table(data), padded), declared)
    refuse_data(data)
    if links:
        raise HandfulError(f"`{links[0]}` names a column, so it needs a formula and `data`.")
    if len(samples) < 2:
        raise HandfulError(
            'Give two or more samples, or a formula such as "outcome ~ group" with `data`. '
            "For one sample, use `estimate`."
        )
    if any(isinstance(sample, Summary) for sample in samples):
        return _from_summaries(samples, declared)
    return _from_arrays(samples, declared)


def table_among(samples: Sequence[Any], data: Data) -> tuple[Sequence[Any], Data]:
    """The samples and the data, when a table may have been given in place of the samples."""
    only = samples[0] if data is None and len(samples) == 1 else None
    return ([], only) if _is_table(only) else (samples, data)


def as_columns(samples: Sequence[Any], names: Sequence[str]) -> dict[str, Any]:
    """Samples of the same cases as `data`, under their own names if these tell them apart."""
    columns = _columns(samples, names)
    if index_labels(samples) is None:
        pairing.check_equal_sizes([c.name for c in columns], [len(c.cells) for c in columns])
        samples = [s.reset_index(drop=True) if hasattr(s, "iloc") else s for s in samples]
    return {column.name: sample for column, sample in zip(columns, samples, strict=True)}


def with_factors(samples: Sequence[Any], data: Data) -> tuple[Sequence[Any], Data, bool]:
    """The arguments, with a file read once, and whether they name more than one factor.

    A grouped table, with one factor down and one across, needs no formula.
    """
    samples, data = table_among(samples, data)
    text = samples[0] if len(samples) == 1 and isinstance(samples[0], str) else ""
    if data is None or (samples and not set(text.partition("~")[2]) & set("+*:|/")):
        return samples, data, False
    table = as_table(data)
    data = data if _is_table(data) else table
    if not samples:
        names = [name for name in table.names if name != "subcolumn"]
        if names[1:] != ["group", "value"] or is_id(table.columns[0]):
            return samples, data, False
        return [f"value ~ group * `{names[0]}`"], data, True
    right = split_formula(text, table)[1]
    several = right is not None and isinstance(tree_of(right, table), Operation)
    return samples, data, several and not re.fullmatch(r"[\w.]+\([^()]*\)", right or "")


def _is_table(sample: object) -> bool:
    return isinstance(sample, Mapping) or hasattr(type(sample), "columns")


def refuse_data(data: Data) -> None:
    if data is not None:
        raise HandfulError("With `data`, name its columns; with values, leave `data` out.")


def stack_of(texts: Sequence[Any], table: Table, padded: bool) -> Stack:
    if not all(isinstance(text, str) for text in texts):
        raise HandfulError("Give every sample as a column's name, or every one as values.")
    if len(texts) == 1:
        outcome, factor = split_formula(texts[0], table)
        if factor is not None:
            return stack_formula(outcome, factor, table)
    elif texts := texts or _measurements(table):
        found = table.find(texts[1]) if len(texts) == 2 else None
        if found and found.kind == "label" and not is_ordinal(found):
            variable(texts[0], table)  # if that is no outcome either, its error says more
            raise HandfulError(
                f'"{found.name}" holds labels, not numbers. To compare its groups, '
                f'write "{texts[0]} ~ {found.name}".'
            )
        refuse_codes_as_samples(table, texts)
        return stack_columns(_in_order(texts, table), table, padded=padded)
    raise HandfulError(
        'Say what to compare: a formula such as "outcome ~ group", or two or more columns. '
        f"The columns are {listing(table.names)}."
    )


def _measurements(table: Table) -> list[str]:
    """With no columns named, all but the ids, if they hold numbers."""
    others = [
        c for c in table.columns if not (is_id(c) or (c.kind == "label" and has_id_name(c.name)))
    ]
    usable = len(others) > 1 and all(column.kind == "number" for column in others)
    if usable and len(others) > 2 and not table.independent:
        refuse_index_or_summary(others)
    return [column.name for column in others] if usable else []


def _in_order(texts: Sequence[str], table: Table) -> list[str]:
    order = table.sample_order
    by_name = {column.name if (column := table.find(text)) else text: text for text in texts}
    for name in order:
        level_position(list(by_name), name, "order")
    first = [by_name[name] for name in order]
    return [*first, *(text for text in texts if text not in first)]


def _from_table(stack: Stack, declared: Declared) -> Groups:
    units, pairs = stack.labels(declared.unit, "unit"), stack.labels(declared.pair, "pair")
    notes: tuple[str, ...] = ()
    if declared.paired and pairs is None:
        pairs, notes = (units, ()) if units else pairing.implied_ids(stack)
    blocks = stack.labels(declared.block, "block")
    by_row = stack.wide and pairs is not None and stack.table.find(pairs.name) is None
    study = Study(
        subjects=[labels.name for labels in (None if by_row else pairs, units) if labels],
        block=blocks.name if blocks else None,
        options=("unit", "count") if stack.wide else ("pair", "unit", "count"),
    )
    present = ~np.isnan(stack.values) & ~stack.groups.absent
    stack.check_structure(present, [*filter(None, (pairs, units, blocks))], study)
    design = arrange(stack, declared.control, declared.missing, pairs, blocks, units)
    exclusions = design.exclusions.noting(*notes, *lost_groups(stack.groups, design.labels))
    return replace(design, exclusions=exclusions)


def _columns(samples: Sequence[Any], names: Sequence[str] = ()) -> list[Column]:
    """Samples under their own names if these tell them apart; otherwise x and y."""
    names = names or _default_names(len(samples))
    columns = [column_of(sample, name) for sample, name in zip(samples, names, strict=True)]
    if len({column.name.casefold() for column in columns}) < len(columns):
        columns = [replace(column, name=name) for column, name in zip(columns, names, strict=True)]
    for column in columns:
        if not len(column.cells):
            raise HandfulError(f'"{column.name}" has no values.')
    return columns


def _default_names(count: int) -> tuple[str, ...]:
    return ("x", "y")[:count] if count < 3 else tuple(f"group {i + 1}" for i in range(count))


def _naming(labels: tuple[str, ...], control: object) -> dict[str, Any]:
    baseline = control_position(labels, control)
    compared = contrasts(len(labels), baseline, later_first=False)
    return {"outcome": "value", "labels": labels, "contrasts": compared, "control": baseline}


def _from_arrays(samples: Sequence[Any], declared: Declared) -> Groups:
    columns, paired, control = _columns(samples), declared.paired, declared.control
    labels = tuple(column.name for column in columns)
    ids = index_labels(samples) if paired else None
    if paired and ids is None:
        pairing.check_equal_sizes(labels, [len(column.cells) for column in columns])
    in_line = not paired or (ids is None and len(columns) == 2)
    plain = in_line and not any(map(is_ordinal, columns))
    if plain and not any(np.isnan(np.add.reduce(column.numbers)) for column in columns):
        values = tuple(column.numbers for column in columns)
        cases = tuple(column.row_numbers for column in columns)
        kind = Pairs if paired else Groups
        return kind(samples=values, cases=cases, **_naming(labels, control))
    stack = stack_columns(labels, Table.of(*columns), padded=False)
    pairs = (ids or stack.row_labels()) if paired else None
    return arrange(stack, control, declared.missing, pairs)


def _from_summaries(samples: Sequence[Any], declared: Declared) -> Summaries:
    if declared.paired:
        raise HandfulError(
            "Summaries of two samples do not show how their pairs vary. "
            "Give `estimate` a Summary of the differences, with `null` as 0."
        )
    designs = [one_sample(sample, None, declared.missing) for sample in samples]
    return Summaries(
        summaries=tuple(
            d.summaries[0] if isinstance(d, Summaries) else summary_of(d.x) for d in designs
        ),
        exclusions=sum((design.exclusions for design in designs), Exclusions()),
        **_naming(_default_names(len(samples)), declared.control),
    )


def measure_for(design: Measurements, measure: Any) -> Any:
    """Ordered labels have no distances, so they are compared by rank."""
    if design.scale and measure not in (None, "rank"):
        raise HandfulError('Ordered labels have no distances, so `measure` must be "rank".')
    return "rank" if design.scale else measure
