"""Print a command's answer, and write the files that it asks for."""

import json as json_module
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from handful.app.run import Frame, Reply
from handful.core.display import Markup
from handful.core.errors import HandfulError
from handful.core.figure import FigureOptions
from handful.core.parameters import Parameter, signature_of
from handful.core.types import Bare
from handful.core.verb import Verb
from handful.render import images, tables
from handful.render.blocks import respelled_block
from handful.render.files import REPORT_KINDS, check_output, write_whole
from handful.render.text import as_text, printable


@dataclass(frozen=True, kw_only=True)
class Output:
    """What to do with an answer.

    Args:
        details: Also show the workings, such as expected counts and further effect sizes.
        json: Print unrounded JSON.
        sentence: Also print a sentence and a methods paragraph: text, markdown or latex.
        plot: Save a figure: .png, .tiff, .svg or .pdf.
        report: Write a report to hand in: .html, or .docx for Word.
        table: Write the tables, with their numbers unrounded: .xlsx or .csv.
        force: Replace a file that handful did not write, or that has been edited since.
    """

    details: bool = False
    json: bool = False
    sentence: Annotated[Markup | None, Bare("text")] = None
    plot: str | None = None
    report: str | None = None
    table: str | None = None
    force: bool = False
    figure: FigureOptions = field(default_factory=FigureOptions)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """From the flags, among which are those of the figure."""
        drawn = {name: given[name] for name in _figure_parameters() if name in given}
        if drawn and not {"plot", "report"} & set(given):
            raise HandfulError(f"`{next(iter(drawn))}` is for a figure. Add `plot` or `report`.")
        own = {name: value for name, value in given.items() if name not in drawn}
        return cls(**own, figure=FigureOptions(**drawn))

    def check(self, inputs: Sequence[str]) -> dict[str, str]:
        """Refuse a bad name before any work is done. Returns the kind of each file."""
        wanted = (
            (self.plot, images.KINDS),
            (self.report, REPORT_KINDS),
            (self.table, tables.KINDS),
        )
        return {
            path: check_output(path, kinds, inputs, self.force)
            for path, kinds in wanted
            if path is not None
        }

    def write(self, response: Reply, inputs: Sequence[str], command: str) -> None:
        """Every file is made before any is written, since making one can fail."""
        kinds, answers = self.check(inputs), response.answers
        contents, said = {}, []
        if self.plot is not None:
            image = images.image_of(answers, kinds[self.plot], self.figure)
            contents[self.plot] = image.content
            said += [f"handful: {image.flaw}"] if image.flaw else []
            said += [] if self.figure.caption else [f"Caption: {image.caption}"]
        if self.report is not None:
            from handful.followups.report.report import report_bytes

            contents[self.report] = report_bytes(
                answers,
                kinds[self.report],
                options=self.figure,
                details=self.details,
                command=command,
                remark=response.remark,
            )
        if self.table is not None:
            contents[self.table] = tables.table_bytes(answers, kinds[self.table], self.details)
        for path, content in contents.items():
            write_whole(path, content, inputs, self.force)
            said += [] if path == self.plot else [f"Wrote {printable(path)}"]
        for line in said:
            print(line, file=sys.stderr)

    def show(self, response: Reply, spoken: Callable[[str], str]) -> None:
        if response.remark:
            print(printable(response.remark), end="\n\n", file=sys.stderr if self.json else None)
        prose = response.prose(self.sentence.lower()) if self.sentence else {}  # type: ignore[arg-type]
        if self.json:
            whole = response.to_dict() | prose
            if self.details and isinstance(response.result, Frame):
                whole |= response.result.workings()
            print(json_module.dumps(whole, indent=2, allow_nan=False))
            return
        parts = [
            as_text([respelled_block(b, spoken) for b in a.layout(self.details)])
            for a in response.answers
        ]
        if prose:  # unwrapped, so that it can be pasted
            parts += [prose["sentence"], prose["methods"], *prose["references"]]
        encoding = sys.stdout.encoding or "utf-8"
        print("\n\n".join(parts).encode(encoding, "backslashreplace").decode(encoding))


def parameters(verb: Verb) -> Mapping[str, Parameter]:
    every = signature_of(Output).options
    if verb.frame_layout:
        return {name: each for name, each in every.items() if name not in ("plot", "sentence")}
    return {**every, **_figure_parameters()}


def _figure_parameters() -> Mapping[str, Parameter]:
    """Without `order`, which a verb takes for its tables and its figure alike."""
    return {n: each for n, each in signature_of(FigureOptions).options.items() if n != "order"}
