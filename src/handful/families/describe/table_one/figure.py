"""`Characteristics`: how far apart the groups are on each."""

from handful.families.describe.table_one.result import Characteristics
from handful.render.drawing import forest, groups
from handful.render.drawing.canvas import Panel


def panels(table: Characteristics) -> list[Panel]:
    every = table.differences()
    largest = set(sorted(every, key=every.__getitem__)[-forest.MAX_ROWS :])
    rows = [forest.Row(name, size) for name, size in every.items() if name in largest]
    if not rows:
        return [forest.empty_panel("differences", "There are no groups to compare.")]
    pairs = ", averaged over pairs" if len(table.sizes) > 2 else ""
    sizes = groups.sizes_text(list(table.sizes.values()))
    caption = (
        f"Points are standardised differences between the groups of {table.factor}{pairs} "
        f"({sizes})",
        f"The largest {len(rows)} of {len(every):,} are shown" if len(rows) < len(every) else "",
    )
    return [
        forest.forest_panel("differences", rows, "Absolute standardised difference", 0.0, *caption)
    ]
