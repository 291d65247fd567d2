"""How any result shows itself. The drawing code is imported only when it is called for."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from os import PathLike
from pkgutil import resolve_name
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias, get_args

from handful.core.deferred import pd
from handful.core.design import Exclusions
from handful.core.errors import HandfulError
from handful.core.figure import ErrorBars, FigureOptions, LogAxis, Size
from handful.core.plain import plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Markup: TypeAlias = Literal["text", "markdown", "latex"]


class Displayable:
    """Text, a notebook view, a figure and a sentence, from the modules that `view` names."""

    view: ClassVar[str]
    """The package whose modules `layout`, `figure` and `wording` show this class."""
    follow_ups: Mapping[str, Any] = MappingProxyType({})
    """Further answers and tables to show with this one, by name."""

    def to_dict(self) -> dict[str, Any]:
        """The result as plain Python values, unrounded."""
        return dict(plain(self._public_fields()))

    def _public_fields(self: Any) -> dict[str, Any]:
        """Those of a dataclass that `to_dict` gives. The rest are marked `compare=False`."""
        return {f.name: getattr(self, f.name) for f in fields(self) if f.compare}

    def to_frame(self) -> "pd.DataFrame":
        """The result as a pandas frame."""
        raise NotImplementedError

    @cached_property
    def exclusions(self) -> Exclusions:
        """The rows and cells of the user's data that this answer does not rest on."""
        return Exclusions()

    def further_answers(self) -> "list[Displayable]":
        return [each for each in self.follow_ups.values() if isinstance(each, Displayable)]

    def blocks(self) -> list[Any]:
        """The view's layout as it is, for another view to include."""
        return list(self.shown_by("layout", "layout")(self))

    def layout(self, details: bool = False) -> list[Any]:
        """The blocks that the printed text, the notebook view and the report are made from."""
        blocks: list[Any] = _render("blocks:unfolded")(self.blocks(), details)
        return blocks

    def text(self, details: bool = False) -> str:
        """What `print` shows.

        Args:
            details: Also show the workings, such as expected counts and further effect sizes.
        """
        return str(_render("text:as_text")(self.layout(details)))

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        title: str | None = None,
        xlabel: str | None = None,
        ylabel: str | None = None,
        error_bars: ErrorBars | None = None,
        brackets: bool = False,
        log_axis: LogAxis | None = None,
        order: Sequence[Any] | None = None,
        panel: str | None = None,
        size: Size | None = None,
        caption: bool = True,
    ) -> "Axes":
        """Draw the main panel, in a new figure or on `ax`, and return its axes."""
        asked = {name: value for name, value in locals().items() if name not in ("self", "ax")}
        draw = _render("drawing.page:draw")
        main: Axes = draw(self.panels(), FigureOptions(**asked), ax, for_pyplot=True).ax
        return main

    plot.__doc__ = (FigureOptions.__doc__ or "").replace(
        "How to draw a figure.", plot.__doc__ or ""
    )

    def panels(self) -> list[Any]:
        """The parts of the figure, each with its `name`. The main one comes first."""
        return list(self.shown_by("figure", "panels")(self))

    def caption(self, **options: Any) -> str:
        """What the points, bars and n are in the figure that `plot` draws with these options."""
        return str(_render("drawing.page:draw")(self.panels(), FigureOptions(**options)).caption)

    def save_figure(
        self, path: str | PathLike[str], *, force: bool = False, **options: Any
    ) -> None:
        """Write the figure that `plot` draws with these options.

        Args:
            path: A name that ends in .png, .tiff, .svg or .pdf.
            force: Replace a file that handful did not write, or that has been edited since.
        """
        _render("images:save_figure")(self, path, FigureOptions(**options), force)

    def save_tables(
        self, path: str | PathLike[str], *, details: bool = False, force: bool = False
    ) -> None:
        """Write the result's tables, with their numbers unrounded.

        Args:
            path: A name that ends in .xlsx or .csv.
            details: Include the workings.
            force: Replace a file that handful did not write, or that has been edited since.
        """
        _render("tables:save_tables")(self, path, details, force)

    def sentence(self, markup: Markup = "text") -> str:
        """The answer in a sentence or two for a paper, in APA style."""
        return str(_render("prose:render")(self.prose("sentence"), _checked(markup)))

    def methods(self, markup: Markup = "text") -> str:
        """A paragraph that names the method, its source, the two-sided rule, seed and version."""
        return str(_render("prose:render")(self.prose("methods"), _checked(markup)))

    def references(self, markup: Markup = "text") -> list[str]:
        """In full, the works that `methods` cites."""
        return list(_render("prose:reference_list")(self.prose("methods"), _checked(markup)))

    def prose(self, part: Literal["sentence", "methods"]) -> str:
        """What those three are rendered from."""
        marked: str = self.shown_by("wording", part)(self)
        notes = getattr(self, "notes", ()) if part == "methods" else ()
        said = dict.fromkeys(getattr(note, "procedure", "") for note in notes)
        return " ".join([*(sentence for sentence in said if sentence not in marked), marked])

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return str(_render("html:as_html")(self.layout()))

    def views(self) -> list[str]:
        """The packages that show this result, from the most particular to the most general."""
        return [vars(kind)["view"] for kind in type(self).__mro__ if "view" in vars(kind)]

    @property
    def has_figure(self) -> bool:
        return self.shown_by("figure", "panels") is not None

    @property
    def has_wording(self) -> bool:
        return self.shown_by("wording", "sentence") is not None

    def shown_by(self, module: str, function: str) -> Any:
        """That function of the first view that has it, or None."""
        modules = filter(find_spec, (f"{view}.{module}" for view in self.views()))
        found = (getattr(import_module(name), function, None) for name in modules)
        return next(filter(None, found), None)


def _render(name: str) -> Any:
    return resolve_name(f"handful.render.{name}")


def _checked(markup: object) -> str:
    name = markup.strip().lower() if isinstance(markup, str) else ""
    if name not in get_args(Markup):
        raise HandfulError(f'The markup must be "text", "markdown" or "latex", not {markup!r:.60}.')
    return name
