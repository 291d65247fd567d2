"""Something to hand in."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from handful.core import registry
from handful.core.calls import files_read, record
from handful.core.display import Displayable
from handful.core.errors import HandfulError
from handful.core.figure import FigureOptions
from handful.core.options import check_choice
from handful.core.verb import Delegation, Verb
from handful.data.choosing.options import forwarding_data_options, reading_among
from handful.data.table import Data, as_table
from handful.followups.report.choose_verb import shape_of
from handful.render.files import REPORT_KINDS, FilePath, check_output, write_whole

DEFAULT_PATH = "report.html"

_AS_PAGE = registry.Lazy("handful.followups.report.page:as_page")
_AS_DOCUMENT = registry.Lazy("handful.followups.report.document:as_document")


@forwarding_data_options
def report(
    *results: Any,
    data: Data = None,
    path: FilePath = DEFAULT_PATH,
    figure: Mapping[str, Any] | None = None,
    details: bool = False,
    force: bool = False,
    **options: Any,
) -> Path:
    """Something to hand in: a web page or a Word file, from question to methods.

    It holds the figure, the answer, cross-checks, notes, a methods paragraph with its
    references, and how to repeat the analysis. Given a formula, it picks the verb from
    the types of the columns and says which. For pairs, blocks or other options, run that verb.

    Args:
        results: A formula such as "y ~ x", or a column's name. In Python, also any results.
        path: The file to write, whose name ends in .html or .docx.
        figure: Options of `plot`, by name, for the first result's figure.
        details: Include the workings.
        force: Replace a file that handful did not write, or that has been edited since.
    """
    remark, inputs = "", [data] if isinstance(data, str | Path) else []
    if data is not None or any(isinstance(result, str) for result in results):
        check_output(path, REPORT_KINDS, inputs, force)
        given = {"data": data, **options}
        verb, settled, remark = _delegate(results, given)
        answer = verb.function(*results, **settled)
        record(answer, verb.name, results, given)  # so that the report names the file
        results = (answer,)
    elif options:
        raise HandfulError(f"`{next(iter(options))}` goes with a formula and `data`.")
    strangers = [type(result).__name__ for result in results if not isinstance(result, Displayable)]
    if strangers or not results:
        raise HandfulError(
            "`report` takes the results of verbs such as `compare`, or a formula with `data`; got "
            f"{strangers[0] if strangers else 'neither'}."
        )
    inputs += files_read(results)
    kind, drawn = check_output(path, REPORT_KINDS, inputs, force), FigureOptions(**figure or {})
    content = report_bytes(results, kind, options=drawn, details=details, remark=remark)
    return write_whole(path, content, inputs, force)


def _delegate(words: Sequence[Any], options: dict[str, Any]) -> Delegation:
    """The verb is handed the table itself, since a stream can be read only once."""
    if len(words) > 1 or not all(isinstance(word, str) for word in words):
        raise HandfulError('With data, `report` takes one formula, in quotes, such as "y ~ x".')
    table = as_table(options["data"], **(reading := reading_among(options)))
    shape, reason = shape_of(words[0] if words else None, table)
    verb = registry.verb(registry.verb_for(shape))
    others = {name: value for name, value in options.items() if name not in reading}
    return Delegation(verb, others | {"data": table}, f'Chose "{verb.name}", since {reason}.')


def report_bytes(
    answers: Sequence[Displayable],
    kind: str,
    *,
    options: FigureOptions | Sequence[FigureOptions] = (),
    details: bool = False,
    command: str = "",
    remark: str | Sequence[str] = "",
) -> bytes:
    """A report of these results, without writing a file.

    Args:
        kind: "html" or "docx".
        options: How to draw the first result's figure, or each result's.
        details: Include the workings.
        command: What repeats the analysis. Left out, the Python calls are given.
        remark: A line to put under the first heading, or one for each result.
    """
    from handful.followups.report.chapters import chapters_of, python_for

    check_choice("kind", kind, REPORT_KINDS)
    image, write = ("png", _AS_DOCUMENT) if kind == "docx" else ("svg", _AS_PAGE)
    drawn = [options] if isinstance(options, FigureOptions) else options
    remarks = [remark] if isinstance(remark, str) else remark
    chapters = chapters_of(answers, image, drawn, remarks, details)
    code, unwritten = (command, []) if command else python_for(answers)
    return bytes(write(chapters, code, unwritten))


VERB = Verb(
    "report",
    form=None,
    delegate=_delegate,
    examples=(
        'handful report jackal.csv "length ~ sex"',
        'handful report titanic.csv "survived ~ sex" --path survival.html',
        'handful compare sleep.csv "extra ~ group" --pair id --report sleep.docx',
    ),
)
