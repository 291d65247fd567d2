"""From a verb's arguments to the design of its measurements."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from handful.core.design import Exclusions
from handful.core.errors import HandfulError
from handful.core.types import Missing
from handful.data.choosing.ordering import has_order, is_ordinal
from handful.data.column import Column
from handful.data.designs import (
    Groups,
    Measurements,
    Pairs,
    Replicates,
    Summaries,
    Summary,
    summary_of,
)
from handful.data.exclusions import INDEPENDENT_ROWS, check_structure, complete_rows
from handful.data.expression import Variable, column_name, split_formula, tree_of, variable
from handful.data.formula import Operation
from handful.data.labels import Labels, level_position, listing
from handful.data.measuring import pairing
from handful.data.measuring.grouping import arrange, contrasts, means_by
from handful.data.measuring.stack import (
    Stack,
    index_labels,
    stack_arrays,
    stack_columns,
    stack_formula,
)
from handful.data.structure.codes import refuse_codes_as_samples, refuse_index_or_summary
from handful.data.structure.identifiers import has_id_name, is_id
from handful.data.structure.rows import Study
from handful.data.table import Data, Table, as_table, column_of


def one_sample(
    x: Any, data: Data, missing: Missing, unit: str | None = None, study: Study = INDEPENDENT_ROWS
) -> Groups | Summaries:
    """Values, a `Summary`, or a column or expression of `data`."""
    if unit is not None and not (isinstance(x, str) and isinstance(unit, str)):
        raise HandfulError("`unit` names a column, so it needs a column to estimate and `data`.")
    if isinstance(x, Summary):
        _refuse_data(data)
        return Summaries(outcome="value", labels=("x",), summaries=(x,))
    if isinstance(x, str):
        table = as_table(data)
        if split_formula(x, table)[1] is not None:
            raise HandfulError(f'Name one column, not "{x[:200]}". For groups, use `compare`.')
        measured = variable(x, table)
        table = replace(table, row_numbers=table.row_numbers[: len(measured.values)])
    else:
        _refuse_data(data)
        column = _columns([x])[0]
        table = Table((column,), column.row_numbers, totals_allowed=True)
        measured = variable(column.name, table)
    if unit is not None:
        return _one_per_unit(measured, table.labels(column_name(unit, table)), table, missing)
    keep, exclusions = complete_rows(
        table, [measured], missing, study if isinstance(x, str) else None
    )
    rows = table.row_numbers if keep.all() else table.rows[keep].tolist()
    name, values = measured.name, measured.values[keep]
    return Groups(
        outcome=name, labels=(name,), samples=(values,), cases=(rows,), exclusions=exclusions
    )


def _one_per_unit(measured: Variable, units: Labels, table: Table, missing: Missing) -> Groups:
    keep, exclusions = complete_rows(
        table, [measured, units], missing, Study(subjects=[units.name], options=("count",))
    )
    name, units = measured.name, units.take(keep)
    _, means = means_by([units.codes], measured.values[keep])
    return Groups(
        outcome=name,
        labels=(name,),
        samples=(means,),
        cases=(units.levels,),
        case_noun=units.name,
        exclusions=exclusions,
        replicates=Replicates(measured.values[keep], np.zeros_like(units.codes), units.codes),
    )


def comparison(
    samples: Sequence[Any],
    data: Data,
    *,
    paired: bool = False,
    pair: str | None = None,
    block: str | None = None,
    unit: str | None = None,
    control: object = None,
    missing: Missing = "drop",
) -> Groups | Summaries:
    """Two or more samples, given as values, summaries, columns of `data`, or a formula."""
    pairing.check_paired_option(paired)
    if block is not None and (paired or pair is not None):
        raise HandfulError("Give pairs or `block`, not both: each pair is already a block.")
    samples, data = table_among(samples, data)
    if any(isinstance(sample, str) for sample in samples) or (not samples and data is not None):
        linked = paired or any(name is not None for name in (pair, block, unit))
        stack = stack_of(samples, data, padded=not linked and missing == "drop")
        return _from_table(stack, paired, pair, block, unit, control, missing)
    _refuse_data(data)
    for option, name in (("pair", pair), ("block", block), ("unit", unit)):
        if name is not None:
            raise HandfulError(f"`{option}` names a column, so it needs a formula and `data`.")
    if len(samples) < 2:
        raise HandfulError(
            'Give two or more samples, or a formula such as "outcome ~ group" with `data`. '
            "For one sample, use `estimate`."
        )
    if any(isinstance(sample, Summary) for sample in samples):
        return _from_summaries(samples, paired, control, missing)
    return _from_arrays(samples, paired, control, missing)


def table_among(samples: Sequence[Any], data: Data) -> tuple[Sequence[Any], Data]:
    """The samples and the data, when a table may have been given in place of the samples."""
    only = samples[0] if data is None and len(samples) == 1 else None
    return ([], only) if _is_table(only) else (samples, data)


def as_columns(samples: Sequence[Any], names: Sequence[str]) -> dict[str, Any]:
    """Samples of the same cases as `data`, under their own names if these tell them apart."""
    columns = _columns(samples, names)
    if index_labels(samples) is None:
        pairing.check_equal_sizes(tuple(c.name for c in columns), [len(c.cells) for c in columns])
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


def _refuse_data(data: Data) -> None:
    if data is not None:
        raise HandfulError("With `data`, name its columns; with values, leave `data` out.")


def stack_of(texts: Sequence[Any], data: Data, padded: bool) -> Stack:
    table = as_table(data)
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
    ids = [c for c in table.columns if is_id(c) or (c.kind == "label" and has_id_name(c.name))]
    others = [column for column in table.columns if not any(column is found for found in ids)]
    usable = len(others) > 1 and all(column.kind == "number" for column in others)
    if usable and len(others) > 2 and not table.independent:
        refuse_index_or_summary(others)
    return [column.name for column in others] if usable else []


def _in_order(texts: Sequence[str], table: Table) -> list[str]:
    order = table.sample_order
    by_name = {column.name if (column := table.find(text)) else text: text for text in texts}
    for name in order:
        level_position(list(by_name), name, "order")
    return [
        *(by_name[name] for name in order),
        *(t for t in texts if t not in map(by_name.get, order)),
    ]


def _from_table(
    stack: Stack,
    paired: bool,
    pair: str | None,
    block: str | None,
    unit: str | None,
    control: object,
    missing: Missing,
) -> Groups:
    pairs: Labels | None = None
    notes: tuple[str, ...] = ()
    units = None if unit is None else stack.labels(unit, "unit")
    if pair is not None:
        pairs = stack.labels(pair, "pair")
    elif paired and units is not None:
        pairs = units
    elif paired and stack.wide:
        lengths = [len(c.cells) for name in stack.groups.levels if (c := stack.table.find(name))]
        if len(lengths) == len(stack.groups.levels):
            pairing.check_equal_sizes(stack.groups.levels, lengths)
        pairs = stack.row_labels()
    elif paired:
        pairs, notes = pairing.implied_ids(stack)
    blocks = None if block is None else stack.labels(block, "block")
    _check_structure(stack, pairs, units, blocks)
    design = arrange(
        stack, pairs=pairs, blocks=blocks, units=units, control=control, missing=missing
    )
    for level in stack.groups.levels:
        if level not in design.labels:
            notes += (f'"{level}" has no usable rows, so it is not compared.',)
    return replace(design, exclusions=design.exclusions + Exclusions(0, notes)) if notes else design


def _check_structure(
    stack: Stack, pairs: Labels | None, units: Labels | None, blocks: Labels | None
) -> None:
    links = [labels.name for labels in (pairs, units, blocks) if labels]
    by_row = stack.wide and pairs is not None and stack.table.find(pairs.name) is None
    study = Study(
        subjects=[labels.name for labels in (None if by_row else pairs, units) if labels],
        block=blocks.name if blocks else None,
        options=("unit", "count") if stack.wide else ("pair", "unit", "count"),
    )
    keep = np.zeros(len(stack.table), bool)
    keep[stack.positions[~np.isnan(stack.values) & ~stack.groups.absent]] = True
    used = [*stack.sources, *(name for name in links if stack.table.find(name))]
    check_structure(stack.table, keep, used, study)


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
    baseline = None if control is None else level_position(labels, control, "control")
    compared = contrasts(len(labels), baseline, later_first=False)
    return {"outcome": "value", "labels": labels, "contrasts": compared, "control": baseline}


def _from_arrays(samples: Sequence[Any], paired: bool, control: object, missing: Missing) -> Groups:
    columns = _columns(samples)
    labels = tuple(column.name for column in columns)
    ids = index_labels(samples) if paired else None
    if paired and ids is None:
        pairing.check_equal_sizes(labels, [len(column.cells) for column in columns])
    plain = (not paired or (ids is None and len(columns) == 2)) and not any(map(has_order, samples))
    if plain and not any(np.isnan(np.add.reduce(column.numbers)) for column in columns):
        values = tuple(column.numbers for column in columns)
        cases = tuple(column.row_numbers for column in columns)
        return (Pairs if paired else Groups)(
            samples=values, cases=cases, **_naming(labels, control)
        )
    stack = stack_arrays(columns)
    pairs = (ids or stack.row_labels()) if paired else None
    return arrange(stack, pairs=pairs, control=control, missing=missing)


def _from_summaries(
    samples: Sequence[Any], paired: bool, control: object, missing: Missing
) -> Summaries:
    if paired:
        raise HandfulError(
            "Summaries of two samples do not show how their pairs vary. "
            "Give `estimate` a Summary of the differences, with `null` as 0."
        )
    designs = [one_sample(sample, None, missing) for sample in samples]
    return Summaries(
        summaries=tuple(
            d.summaries[0] if isinstance(d, Summaries) else summary_of(d.x) for d in designs
        ),
        exclusions=sum((design.exclusions for design in designs), Exclusions()),
        **_naming(_default_names(len(samples)), control),
    )


def measure_for(design: Measurements, measure: Any) -> Any:
    """Ordered labels have no distances, so they are compared by rank."""
    if design.scale and measure not in (None, "rank"):
        raise HandfulError('Ordered labels have no distances, so `measure` must be "rank".')
    return "rank" if design.scale else measure
