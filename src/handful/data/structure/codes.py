"""Numbers that are no measurements: a code for a missing value, or for a group."""

import re
from collections.abc import Sequence

import numpy as np

from handful.core.errors import Cell, HandfulError, Remedy
from handful.core.types import Booleans, Floats
from handful.data.column import Column
from handful.data.labels import Labels
from handful.data.reading.totals import is_summary_word
from handful.data.structure.identifiers import is_id, is_numbering, is_sequence, plain_name
from handful.data.table import Table

_NINES = [10.0**digits - 1 for digits in range(2, 9)]
_LARGE = [*_NINES, 998, 997, 9998, 9997, 888, 8888, 777, 7777, 999.9, 999.99, 9999.9, 9999.99]
_REPEATED = [int(str(digit) * length) for digit in range(1, 9) for length in (3, 4, 5)]
_NEGATED = [*_LARGE, *_REPEATED, 98, 97, 88, 77, 66, 99.9, 99.99, 1000, 10000, 32767, 32768]
NEGATIVE_CODES = -np.array(_NEGATED)
_CODES = np.array([*NEGATIVE_CODES, *_LARGE, 99.9, 99.99, 32767, 65535, 9, *range(-9, 0)])
_SIGNED = re.compile(r"diff|change|delta|gain|loss|resid|error|log|return|growth|temp")
_GROUP = re.compile(
    r"(group|grp|treatment|treat|trt|arm|condition|cond|sex|gender|genotype|diet|strain|batch"
    r"|class|category|type|cohort)( ?(id|no|code|number))?"
)


def in_doubt(column: str, message: str, denial: str) -> HandfulError:
    """Stops at what a column seems to be. With `independent=True` the user makes the `denial`."""
    remedy = Remedy(denial, {"independent": True})
    return HandfulError(message, cell=Cell(column=column), remedies=(remedy,))


def refuse_missing_code(table: Table, column: Column, rows: Booleans | None = None) -> None:
    """Stop at a value such as -999 or -1 that lies far from all the others in its column."""
    marks = table.marks
    if column.kind != "number" or marks == []:
        return
    values = column.provisional_numbers
    used = values if rows is None else np.where(rows[: len(values)], values, np.nan)
    for code in (np.fmin.reduce(used, initial=np.inf), np.fmax.reduce(used, initial=-np.inf)):
        if code in _CODES and _is_far(code, values, column.name):
            row = int((used == code).argmax())
            text, listed = f"{code:.10g}", [*(marks or ()), float(code)]
            raise HandfulError(
                f"{column.where(row)} is {text}, far from all the other values. If it marks a "
                f'missing value, give `missing_values={text}`; if it is real, `missing_values=""`.',
                cell=Cell(column.row_numbers[row], column.name),
                remedies=(
                    Remedy(f"{text} marks a missing value", {"missing_values": listed}),
                    Remedy(f"{text} is a real value", {"missing_values": [""]}),
                ),
            )


def _is_far(code: float, values: Floats, name: str) -> bool:
    """Other codes are set aside, so that -999 does not hide behind -998."""
    rest = values[~np.isnan(values) & (values != code)]
    rest = rest[~np.isin(rest, _CODES) | (np.abs(rest) < 99)]
    if len(rest) < 2:
        return False
    low, high = rest.min(), rest.max()
    is_scale = 0 <= low <= high < 9 and len(np.unique(rest)) < 8 and not (rest % 1).any()
    if code == 9:  # beside a yes and a no
        return bool(is_scale and len(rest) > 5 and high - low == 1 >= low)
    if code > 0:
        return bool(code > (5 if code < 100 else 3) * max(high, -low) and len(rest) > 2)
    if code < -9:
        return bool(low - code > high - low or low >= 0) and bool(low > code / 3)
    if len(rest) < 4:
        return False
    signed, sd = _SIGNED.search(plain_name(name)), rest.std(ddof=1)
    if is_scale and not signed and (code == -9 or (low == 1 < high and len(rest) > 9)):
        return True
    # The less usual the code, and the likelier a real negative value, the farther it must lie.
    gap = 10 if signed else 1.5 if code in (-1, -9) else 4
    is_apart = rest.mean() - code > 3 * sd and low - code > gap * sd
    return bool(low > 0 and len(np.unique(rest)) > 2 and is_apart)


def refuse_codes_as_samples(table: Table, names: Sequence[str]) -> None:
    """Stop when one of the columns to be compared holds group codes or ids."""
    columns = [column for column in map(table.find, names) if column and column.kind == "number"]
    if table.independent or len(columns) < 2:
        return
    for column in columns:
        others = [other for other in columns if other is not column]
        if (
            is_id(column)
            and (is_sequence(column.numbers) or plain_name(column.name).endswith("id"))
            and not any(map(is_id, others))
        ):
            advice = "seems to number the rows. Name only the measurements"
        elif _holds_group_codes(column, others):
            formula = f"{others[0].name} ~ {column.name}"
            advice = f'seems to hold the codes of groups. To compare those, write "{formula}"'
        else:
            continue
        raise in_doubt(
            column.name,
            f'"{column.name}" {advice}. If it was measured, give `independent=True`.',
            f'"{column.name}" is a measurement',
        )


def refuse_index_or_summary(columns: Sequence[Column]) -> None:
    """Before every column is taken for a sample: the first may number the rows, the last sum up."""
    counting = [is_numbering(column.provisional_numbers, restarts=False) for column in columns]
    if counting[0] and sum(counting) == 1 and len(columns[0].cells) > 3:
        name, problem = columns[0].name, "number the rows"
    elif len(columns[-1].name) > 2 and is_summary_word(columns[-1].name):
        name, problem = columns[-1].name, "summarise the other columns"
    else:
        return
    raise in_doubt(
        name,
        f'"{name}" seems to {problem}. Name the columns to compare or, if it was measured, give '
        "`independent=True`.",
        f'"{name}" is a measurement',
    )


def are_codes(column: Column) -> bool:
    """Whole numbers that are each used several times, as the numbers of groups are."""
    if column.kind != "number":
        return True
    codes = np.unique(column.numbers[~np.isnan(column.numbers)])
    few = 2 * len(codes) <= len(column.cells) and (len(codes) < 5 or is_numbering(codes))
    return few and not (codes % 1).any()


def _holds_group_codes(column: Column, others: Sequence[Column]) -> bool:
    values = column.numbers[~np.isnan(column.numbers)]
    codes, sizes = np.unique(values, return_counts=True)
    if len(codes) < 2 or sizes.min() < 2 or (codes % 1).any():
        return False
    if _GROUP.fullmatch(name := plain_name(column.name)) and codes.max() <= 20:
        # Beside "control", a column headed "treatment" is a sample.
        is_sample = name in ("treatment", "treat", "trt", "diet") or name[-1].isdigit()
        if not is_sample and not any(_GROUP.fullmatch(plain_name(c.name)) for c in others):
            return True
    in_runs = np.count_nonzero(np.diff(values)) == len(codes) - 1
    in_turn = bool((values[len(codes) :] == values[: -len(codes)]).all())
    consecutive = codes[0] in (0, 1) and codes[-1] - codes[0] == len(codes) - 1
    finer = all(len(np.unique(other.numbers)) > 2 * len(codes) for other in others)
    fractional = all(np.nansum(other.numbers % 1) for other in others)
    designed = in_turn or (in_runs and not np.ptp(sizes))
    if consecutive:
        return finer and (designed or (fractional and (in_runs or len(codes) == 2)))
    return finer and fractional and designed and bool(sizes.min() > 2)  # doses


def refuse_measured_block(table: Table, blocks: Labels) -> None:
    """Stop at blocks that are the values of a measurement, most of which occur once."""
    sizes = blocks.sizes
    column = table.find(blocks.name)
    if column is None or column.kind != "number" or 2 * (sizes == 1).sum() <= len(sizes):
        return
    if not table.independent and not is_id(column):
        raise in_doubt(
            blocks.name,
            f'`block` is "{blocks.name}", most of whose values occur once, as a measurement\'s do. '
            "To adjust for it, give it in `covariates` or add it to a formula in `fit`.",
            "Its values do name blocks",
        )
