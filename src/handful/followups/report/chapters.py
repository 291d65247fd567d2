"""What a report says, whether it is then written as a web page or for Word."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from handful.core import registry
from handful.core.calls import Name, call_of
from handful.core.design import Columns, Exclusions
from handful.core.display import Displayable
from handful.core.figure import FigureOptions
from handful.core.notes import WHERE, code_of
from handful.core.result import Result
from handful.data.exclusions import counted, row_list
from handful.followups.cross_check.cross_check import MAX_CASES, cross_check
from handful.followups.cross_check.result import CrossChecks
from handful.followups.cross_check.wording import sensitivity
from handful.models.model import Model
from handful.render.blocks import Block, Grid, Heading, Notes, Paragraph
from handful.render.images import Image, image_of
from handful.render.procedure import extended

_MAX_PAIRS = 45
MAX_ROWS = 200
MAX_COLUMNS = 12
_ROWS_TOGETHER, _MAX_PIECES = 10, 3


@dataclass(frozen=True, kw_only=True)
class Chapter:
    """One answer, with what the report says around it. Prose is marked for `render.prose`."""

    title: str
    question: str
    sentence: str
    figure: Image | None
    answer: list[Block]
    notes: list[str]
    checks: list[Block]
    methods: str
    data: list[Block]
    remark: str = ""


def chapters_of(
    answers: Sequence[Displayable],
    image_kind: str,
    options: Sequence[FigureOptions],
    remarks: Sequence[str],
    details: bool,
) -> list[Chapter]:
    """A cross-check joins the result that it checks. Options and remarks go in order."""
    given = {id(checks.at(0)): checks for checks in answers if isinstance(checks, CrossChecks)}
    present, designs = set(map(id, answers)), set()
    chapters: list[Chapter] = []
    for answer, drawn, remark in zip_longest(answers, options, remarks):
        if isinstance(answer, CrossChecks) and id(answer.at(0)) in present:
            continue
        asked = answer.question if isinstance(answer, Result | Model) else None
        repeats = asked is not None and id(asked.design) in designs
        designs.add(id(asked and asked.design))
        figure = _figure(answer, image_kind, drawn or FigureOptions())
        chapter = _chapter(answer, figure, given.get(id(answer)) or _checks(answer), details)
        chapters.append(replace(chapter, data=[] if repeats else chapter.data, remark=remark or ""))
    return chapters


def _chapter(
    answer: Displayable, figure: Image | None, checks: CrossChecks | list[Block], details: bool
) -> Chapter:
    blocks, worded = answer.layout(details), answer.has_wording
    title = blocks.pop(0).text if blocks and isinstance(blocks[0], Heading) else "Results"
    methods = answer.prose("methods") if worded else ""
    told = [answer, *answer.further_answers()] if worded else []
    if isinstance(checks, CrossChecks):
        methods, checks = extended(methods, sensitivity(checks)), checks.layout()
    notes = (note for block in blocks if isinstance(block, Notes) for note in block.notes)
    return Chapter(
        title=title,
        question=_question(answer),
        sentence=" ".join(each.prose("sentence") for each in told),
        figure=figure,
        answer=[block for block in blocks if not isinstance(block, Notes)],
        notes=list(dict.fromkeys(notes)),
        checks=[block for block in checks if not isinstance(block, Heading)],
        methods=methods,
        data=data_blocks(answer),
    )


def _figure(answer: Displayable, kind: str, options: FigureOptions) -> Image | None:
    """Without its caption, which the report sets as text."""
    return image_of([answer], kind, replace(options, caption=False)) if answer.has_figure else None


def _checks(answer: object) -> CrossChecks | list[Block]:
    """Of a result, or of a model's only slope."""
    if isinstance(answer, Model) and len(answer.coefficients) == 2 and not answer.responses:
        answer = answer.coefficients.at(1) if answer.frame.terms.intercept else None
    if not isinstance(answer, Result) or answer.question is None:
        return []
    if not answer.question.verb.cross_checked:
        return []
    obstacles = {
        "a function of your own": answer.measure == "function",
        "so many cases": (answer.n or 0) > MAX_CASES,
        "so many groups": len(answer.parts or ()) > _MAX_PAIRS,
    }
    if reason := next((reason for reason, holds in obstacles.items() if holds), None):
        return [Paragraph(f"Not run: with {reason}, a cross-check must be asked for.")]
    checks = cross_check(answer)
    return checks if len(checks) > 1 else []


def _question(answer: object) -> str:
    """The first line of the verb's own help."""
    call = call_of(answer)
    name = call and not call.is_method and call.verb
    line = registry.verb(name).signature.summary if name else ""
    return "".join(line.partition("?")[:2])


def python_for(answers: Sequence[Displayable]) -> tuple[str, list[str]]:
    """The calls, and the names in them that stand for the reader's own objects."""
    calls = [call for answer in answers if (call := call_of(answer))]
    lines = "\n".join(map(repr, calls))
    names = [leaf.text for call in calls for leaf in call.leaves() if isinstance(leaf, Name)]
    needs = {
        "import handful as hf": ".",
        "from handful import Summary": r"Summary\(",
        "from math import inf, nan": r"[-=\[ ](inf|nan)[,)\]]",
    }
    imports = [line for line, pattern in needs.items() if re.search(pattern, lines)]
    return "\n".join([*imports, "", lines]).strip(), list(dict.fromkeys(names))


def data_blocks(result: Displayable) -> list[Block]:
    """A line on what was left out, then the data in short tables that can stand side by side."""
    data = result.shown_by("layout", "data")
    columns: Columns = data(result) if data else {}
    left_out, account = _left_out(result.exclusions), result.exclusions.account
    if not columns:
        return list(map(Paragraph, [*account.lines(), *left_out]))
    other = "other " if account.skipped else ""
    said = " ".join(left_out) or f"No {other}rows were left out."
    length = max(map(len, columns.values()))
    said += f" The first {MAX_ROWS} of {length:,} rows follow." if length > MAX_ROWS else ""
    said += f" Only {MAX_COLUMNS} columns are shown." if len(columns) > MAX_COLUMNS else ""
    names = list(columns)[:MAX_COLUMNS]
    lines = [[_cell(columns[name], row) for name in names] for row in range(min(length, MAX_ROWS))]
    pieces = min(-(-len(lines) // _ROWS_TOGETHER), _MAX_PIECES) if len(names) <= 4 else 1
    step = -(-len(lines) // pieces)
    return [
        *map(Paragraph, account.lines()),
        Paragraph(said),
        *(Grid(names, lines[at : at + step]) for at in range(0, len(lines), step)),
    ]


def _left_out(exclusions: Exclusions) -> list[str]:
    """The sentences on rows of the table that the analysis did not use."""
    dropped, rows = exclusions.dropped, exclusions.dropped_rows
    where = f": {row_list(rows, MAX_ROWS)}" if rows else ""
    chosen = [note for note in dict.fromkeys(exclusions.notes) if code_of(note) == WHERE]
    return [*chosen, f"Left out {counted(dropped, 'row')}{where}."] if dropped else chosen


def _cell(column: Sequence[Any], row: int) -> str:
    value = column[row] if row < len(column) else None
    if isinstance(value, float):
        return f"{value:.12g}".replace("nan", "")
    return "" if value is None else str(value)
